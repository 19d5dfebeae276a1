use std::ops::Bound;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::disk::{self, Inventory, Loader, Part, Saver};
use crate::field::{Fields, SavedFields};
use crate::keyword::{Keywords, SavedKeywords};
use crate::vector::{SavedVectors, Vectors};
use crate::{Build, Built, Code, Doc, DocSet, Error, Key, Scored, Terms};

/// How an [`Index`] is tuned.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The number of vectors outside any graph at which a graph is due.
    pub segment_size: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { segment_size: 8192 }
    }
}

/// What is indexed of one record. Making it is most of the work, and needs no access to the index.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// No vector, one, or one for each passage of a long text.
    pub codes: Vec<Code>,
    /// The analysed text.
    pub terms: Terms,
    /// Values to filter by. A field may repeat.
    pub fields: Vec<(String, Key)>,
}

/// Documents, searchable by vector, keyword and field as soon as they are added.
///
/// Searches take a scope, `within`: `None` is the visible documents, and `Some` is exactly that set, hidden
/// documents too. They return the best first, ties by lower document.
pub struct Index {
    visible: DocSet,
    vectors: Vectors,
    keywords: Keywords,
    fields: Fields,
    inventory: Inventory,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    visible: Part,
    vectors: SavedVectors,
    keywords: SavedKeywords,
    fields: SavedFields,
}

impl Index {
    /// An empty index. It holds no file and no thread.
    pub fn new(options: Options) -> Self {
        Self {
            visible: DocSet::new(),
            vectors: Vectors::new(options),
            keywords: Keywords::new(),
            fields: Fields::default(),
            inventory: Inventory::default(),
        }
    }

    /// The number of documents, hidden ones too.
    pub fn len(&self) -> usize {
        self.keywords.len()
    }

    /// Whether nothing was ever added.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds a document, hidden.
    ///
    /// # Panics
    /// If its codes differ in size from each other or from those already in the index.
    pub fn add(&mut self, document: &Document) -> Doc {
        let doc = self.len() as Doc;
        self.vectors.add(&document.codes);
        self.keywords.add(&document.terms);
        self.fields.add(doc, &document.fields);
        doc
    }

    /// Shows or hides a document. Does nothing if it already is so, or was never added.
    pub fn set_visible(&mut self, doc: Doc, visible: bool) {
        let known = (doc as usize) < self.len();
        if known && if visible { self.visible.insert(doc) } else { self.visible.remove(doc) } {
            self.vectors.visibility_changed(doc, visible);
            self.keywords.visibility_changed(doc, visible);
        }
    }

    /// The visible documents.
    pub fn visible(&self) -> &DocSet {
        &self.visible
    }

    /// The `k` documents nearest to `query`, or all in scope that have a vector if there are fewer.
    ///
    /// A document's score is the cosine of its best passage. A wider `beam` buys recall with time, and one as
    /// large as the scope makes the search exact. A query of another size than the index's codes finds nothing.
    pub fn nearest(
        &self,
        query: &Code,
        k: usize,
        within: Option<&DocSet>,
        beam: Option<usize>,
    ) -> Vec<Scored> {
        self.vectors.nearest(query, k, within.unwrap_or(&self.visible), beam)
    }

    /// The cosine of `query` and the document's best passage, if it has a vector.
    pub fn cosine(&self, query: &Code, doc: Doc) -> Option<f32> {
        self.vectors.rows().cosine(query, doc)
    }

    /// The cosine of the best pair of passages, among at most 16 evenly spaced ones of each document.
    pub fn similarity(&self, a: Doc, b: Doc) -> Option<f32> {
        self.vectors.rows().similarity(a, b)
    }

    /// The document's codes, to use as queries.
    pub fn codes(&self, doc: Doc) -> Vec<Code> {
        self.vectors.rows().codes(doc)
    }

    /// The `k` best keyword matches, scored min(1, BM25 / sum of the query terms' idf).
    ///
    /// The statistics are those of the visible documents, whatever the scope.
    pub fn matching(&self, query: &Terms, k: usize, within: Option<&DocSet>) -> Vec<Scored> {
        self.keywords.matching(query, k, within.unwrap_or(&self.visible))
    }

    /// The score that [`matching`](Self::matching) gives each of `docs`, 0 for no match.
    pub fn keyword_scores(&self, query: &Terms, docs: &[Doc]) -> Vec<f32> {
        self.keywords.scores(query, docs)
    }

    /// The idf-weighted cosine of two sets of terms, from 0 to 1.
    pub fn overlap(&self, a: &Terms, b: &Terms) -> f32 {
        self.keywords.overlap(a, b)
    }

    /// The documents, hidden ones too, in which `field` has the value `key`.
    pub fn equal(&self, field: &str, key: &Key) -> DocSet {
        self.fields.equal(field, key)
    }

    /// The documents, hidden ones too, in which `field` has a value of the bounds' kind between them.
    pub fn range(&self, field: &str, low: Bound<&Key>, high: Bound<&Key>) -> DocSet {
        self.fields.range(field, low, high)
    }

    /// The documents, hidden ones too, in which `field` has a text that starts with `prefix`.
    pub fn prefixed(&self, field: &str, prefix: &str) -> DocSet {
        self.fields.prefixed(field, prefix)
    }

    /// The documents, hidden ones too, in which `field` has any value, [`Key::Null`] included.
    pub fn present(&self, field: &str) -> DocSet {
        self.fields.present(field)
    }

    /// The documents, hidden ones too, that are not in `docs`. Much quicker than taking them from a range.
    pub fn all_but(&self, docs: &DocSet) -> DocSet {
        // A range would be kept as runs, which are slow to take scattered documents from.
        let mut bits = vec![u8::MAX; self.len() / 8];
        bits.push((1 << (self.len() % 8)) - 1);
        DocSet::from_lsb0_bytes(0, &bits) - docs
    }

    /// Whether [`due_build`](Self::due_build) has work. Looks at a few counters only.
    pub fn needs_build(&self) -> bool {
        self.vectors.needs_build()
    }

    /// The next graph to build, if one is due. It runs without access to the index.
    pub fn due_build(&self) -> Option<Build> {
        self.vectors.due_build(&self.visible)
    }

    /// Starts to use a finished graph. One that was built for another index, or was overtaken, is dropped.
    pub fn install(&mut self, built: Built) {
        self.vectors.install(built, &self.visible);
    }

    /// Writes what is new to `folder`, syncs it, and returns the manifest that [`load`](Self::load) needs.
    ///
    /// A small index fits in its manifest and does not touch `folder`.
    ///
    /// # Errors
    /// [`Error::Write`]. The index and its earlier manifests remain usable.
    pub fn save(&mut self, folder: &Path) -> Result<Vec<u8>, Error> {
        let mut saver = Saver::new(folder, &self.inventory);
        self.visible.optimize();
        let manifest = Manifest {
            visible: saver.value(&self.visible)?,
            vectors: self.vectors.save(&mut saver)?,
            keywords: self.keywords.save(&mut saver)?,
            fields: self.fields.save(&mut saver)?,
        };
        self.inventory = saver.finish()?;
        disk::seal(&manifest)
    }

    /// Opens a saved index, with its visibility, and checks every file against `manifest`.
    ///
    /// # Errors
    /// [`Error::Read`] or [`Error::Damaged`] with the file's path, or [`Error::Manifest`].
    pub fn load(folder: &Path, manifest: &[u8], options: Options) -> Result<Self, Error> {
        let manifest: Manifest = disk::unseal(manifest)?;
        let mut loader = Loader::new(folder);
        let visible: DocSet = loader.value(&manifest.visible)?;
        let vectors = Vectors::load(&mut loader, &manifest.vectors, &visible, options)?;
        let docs = vectors.rows().doc_count();
        disk::ensure(visible.max().is_none_or(|last| last < docs))?;
        Ok(Self {
            vectors,
            keywords: Keywords::load(&mut loader, &manifest.keywords, docs, &visible)?,
            fields: Fields::load(&mut loader, &manifest.fields)?,
            visible,
            inventory: loader.finish(),
        })
    }

    /// The names of the files that the last save or load uses. Any other file in its folder may be deleted.
    pub fn files(&self) -> Vec<String> {
        self.inventory.names()
    }
}
