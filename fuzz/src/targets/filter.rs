//! The text form of a filter. What parses is run: it and its negation must divide a store.

use tempfile::TempDir;
use vouchmem::{Filter, Listing, Memory, Metadata, Session, Store};

use super::Target;

const METADATA: [&str; 4] = [
    r#"{"year": 2020, "kind": "note", "tag": ["a", "b"], "done": true}"#,
    r#"{"year": -1.5e300, "author": {"name": "Ada"}, "unit price": 4.5, "due": "2026-03-01"}"#,
    r#"{"year": 9223372036854775807, "kind": null, "path": "docs/é", "tag": []}"#,
    "{}",
];
const FILTERS: [&str; 8] = [
    r#"year >= 2020 and kind = "note" or done != true"#,
    r#"author.name == 'Ada' and `unit price` < 5.5e0"#,
    r#"tag in ["a", "b\u00e9\n"] and year not in (1, -2.0, null)"#,
    r#"path starts_with "docs/" or due exists"#,
    r#"$source = "outside" or $tier >= "standard" or $key starts_with "rules/""#,
    r#"$written_at > "2026-03-01" and $happened_at <= "2026-03-01T09:00:00.25+02:00""#,
    r#"a = 1 and not (b = 2 or not not (c exists))"#,
    r#"due < "2026-03-01T00:00:01Z" or year > 9223372036854775808"#,
];

pub struct Filters {
    session: Session,
    _folder: TempDir,
}

impl Filters {
    pub fn new() -> Self {
        let fill = || -> Result<_, Box<dyn std::error::Error>> {
            let folder = TempDir::new()?;
            let store = Store::options().background_work(false).open(folder.path())?;
            let session = store.session("user")?;
            for (number, json) in METADATA.iter().enumerate() {
                let memory = Memory::new(*json).key(format!("rules/{number}"));
                session.put(memory.metadata(json.parse::<Metadata>()?))?;
            }
            Ok(Self { session, _folder: folder })
        };
        fill().expect("a store to run filters on")
    }
}

impl Target for Filters {
    fn seeds(&self) -> Vec<Vec<u8>> {
        FILTERS.map(Vec::from).into()
    }

    fn feed(&self, input: &[u8]) -> bool {
        let Ok(filter) = String::from_utf8_lossy(input).parse::<Filter>() else { return false };
        let count = |filter| self.session.count(Listing::new().filter(filter));
        if let (Ok(matching), Ok(others)) = (count(filter.clone()), count(!filter)) {
            assert_eq!(matching + others, METADATA.len() as u64);
        }
        true
    }
}
