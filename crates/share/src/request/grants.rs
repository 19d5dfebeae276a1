//! What the operator allows and vouches for.

use vouchmem::SourceInfo;

requests! {
    /// [`Store::grant`](vouchmem::Store::grant).
    Grant {
        /// The whole grant.
        grant: vouchmem::Grant,
    } -> () = |job| job.change(|| job.store.grant(grant));

    /// [`Store::sources`](vouchmem::Store::sources).
    Sources {
        /// Whether to list their labels too.
        labels: bool,
    } -> Vec<SourceInfo> = |job| {
        let mut sources = job.store.sources()?;
        sources.retain(|source| labels || source.parent.is_none());
        Ok(sources)
    };

    /// [`Store::namespaces`](vouchmem::Store::namespaces).
    Namespaces {} -> Vec<String> = |job| Ok(job.store.namespaces()?);

    /// [`Store::freeze`](vouchmem::Store::freeze).
    Freeze {
        /// The source or label.
        source: String,
    } -> () = |job| job.change(|| job.store.freeze(&source));

    /// [`Store::unfreeze`](vouchmem::Store::unfreeze).
    Unfreeze {
        /// The source or label.
        source: String,
    } -> () = |job| job.change(|| job.store.unfreeze(&source));

    /// [`Store::attest_in`](vouchmem::Store::attest_in).
    Attest {
        /// The key's namespace.
        namespace: String,
        /// The key.
        key: String,
    } -> () = |job| job.change(|| job.store.attest_in(&namespace, &key));

    /// [`Store::set_volatile`](vouchmem::Store::set_volatile).
    SetVolatile {
        /// The key's namespace.
        namespace: String,
        /// The key, or a prefix that ends in `/`.
        key: String,
        /// Whether it may change freely.
        volatile: bool,
    } -> () = |job| job.change(|| job.store.set_volatile(&namespace, &key, volatile));

    /// [`Store::policy`](vouchmem::Store::policy).
    Policy {} -> vouchmem::Policy = |job| Ok(job.store.policy()?);

    /// [`Store::set_policy`](vouchmem::Store::set_policy).
    SetPolicy {
        /// The new policy.
        policy: vouchmem::Policy,
    } -> () = |job| job.change(|| job.store.set_policy(&policy));
}
