//! The three secrets of one launch.
//!
//! A browser sends a host's cookies to every port of that host, and keeps every address in its
//! history. So neither a cookie nor an address is enough alone: pages lie under a secret path, and
//! the cookie is sent only to that path. The link that sets the cookie works once.

use std::fmt;

use parking_lot::Mutex;

const COOKIE: &str = "vouchmem";

/// 128 random bits, in hexadecimal.
struct Secret(String);

impl Secret {
    fn new() -> Self {
        Self(format!("{:032x}", rand::random::<u128>()))
    }

    /// Takes the same time wherever the two differ.
    fn is(&self, guess: &str) -> bool {
        blake3::hash(self.0.as_bytes()) == blake3::hash(guess.as_bytes())
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

pub struct Secrets {
    path: Secret,
    cookie: Secret,
    token: Mutex<Secret>,
}

impl Secrets {
    pub fn new() -> Self {
        Self { path: Secret::new(), cookie: Secret::new(), token: Mutex::new(Secret::new()) }
    }

    /// The folder that every page is in, with a slash at each end.
    pub fn root(&self) -> String {
        format!("/{}/", self.path)
    }

    /// What follows the root in `path`.
    pub fn below_root<'a>(&self, path: &'a str) -> Option<&'a str> {
        let (first, rest) = path.strip_prefix('/')?.split_once('/')?;
        self.path.is(first).then_some(rest)
    }

    pub fn token(&self) -> String {
        self.token.lock().to_string()
    }

    /// Trades the token for a `Set-Cookie` value, and makes a new token.
    pub fn redeem(&self, guess: &str) -> Option<String> {
        let mut token = self.token.lock();
        token.is(guess).then(|| {
            *token = Secret::new();
            format!("{COOKIE}={}; Path={}; HttpOnly; SameSite=Strict", self.cookie, self.root())
        })
    }

    /// Whether a `Cookie` header has ours. Other programs on this host may have added their own.
    pub fn is_among(&self, cookies: &str) -> bool {
        let mut pairs = cookies.split(';').filter_map(|pair| pair.trim().split_once('='));
        pairs.any(|(name, value)| name == COOKIE && self.cookie.is(value))
    }
}
