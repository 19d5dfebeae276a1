//! Everything that can be asked of a store, as plain data. Each request names its answer.

use std::io;

use serde::{Serialize, de::DeserializeOwned};

use crate::{Result, holder::job::Job, wire::Wire};

/// Something that a [`Connection`](crate::Connection) can carry out. Only this module has them.
pub trait Request: Clone + Serialize + DeserializeOwned {
    /// What it gives back.
    type Answer: Serialize + DeserializeOwned;
    #[doc(hidden)]
    const NAME: &str;
    #[doc(hidden)]
    fn run(self, job: &mut Job<'_, '_>) -> Result<Self::Answer>;
}

type Handler = fn(&Wire, &mut Job<'_, '_>) -> io::Result<()>;

/// Defines requests, each with its fields, its answer and what it does, and lists them in `HANDLERS`.
///
/// A request is run again if its holder leaves, unless its change is made through `Job::change`.
macro_rules! requests {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* } -> $answer:ty = |$job:ident| $body:expr;
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
            pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

            impl crate::Request for $name {
                type Answer = $answer;
                const NAME: &str = stringify!($name);

                fn run(self, $job: &mut crate::holder::job::Job<'_, '_>) -> crate::Result<$answer> {
                    let Self { $($field,)* } = self;
                    $body
                }
            }
        )*

        pub(super) const HANDLERS: &[(&str, super::Handler)] =
            &[$((stringify!($name), crate::holder::server::handle::<$name>),)*];
    };
}

macro_rules! modules {
    ($($module:ident),*) => {
        $(pub use $module::*;)*

        pub(crate) fn handler(name: &str) -> Option<Handler> {
            let mut handlers = [$($module::HANDLERS),*].into_iter().flatten();
            handlers.find(|(known, _)| *known == name).map(|(_, handler)| *handler)
        }
    };
}

mod care;
mod grants;
mod incident;
mod read;
mod review;
mod transfer;
mod write;

modules!(care, grants, incident, read, review, transfer, write);
