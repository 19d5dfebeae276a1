//! The store's vector space, and the scale on which the policy's similarities are stated.

use serde::{Deserialize, Serialize};
use vouchmem_index::{Doc, Index};
use vouchmem_types::{Embedder, ModelError, Purpose, event};

use crate::{Error, Result, api::memory::check_vector};

/// Model-written paraphrases on unrelated subjects, by which an embedder's cosines are measured.
const PROBES: [[&str; 2]; 12] = [
    [
        "The ferry to the island leaves at seven every morning.",
        "Each day the island boat departs at 7 a.m.",
    ],
    [
        "Priya prefers window seats on long flights.",
        "On long-haul trips, Priya likes to sit by the window.",
    ],
    [
        "The database is backed up to cold storage every night.",
        "Nightly copies of the database go to archival storage.",
    ],
    ["Our dog is afraid of thunderstorms.", "Thunder and lightning frighten the family dog."],
    [
        "The museum reopened in 1998 after a fire.",
        "Following a blaze, the museum opened its doors again in 1998.",
    ],
    [
        "Invoices over ten thousand euros need two signatures.",
        "Two people must sign any bill above EUR 10,000.",
    ],
    [
        "Sourdough rises more slowly in a cold kitchen.",
        "A chilly room makes sourdough take longer to prove.",
    ],
    [
        "The patient takes one tablet with breakfast.",
        "One pill is taken by the patient at the morning meal.",
    ],
    [
        "Copper conducts electricity better than aluminium.",
        "Aluminium is a poorer electrical conductor than copper.",
    ],
    [
        "The team lost the final on penalties.",
        "A penalty shoot-out cost the side the championship match.",
    ],
    [
        "Tenants must give two months' notice before moving out.",
        "Renters have to announce their departure two months ahead.",
    ],
    [
        "The novel is narrated by a retired lighthouse keeper.",
        "A former keeper of a lighthouse tells the book's story.",
    ],
];

/// What all-MiniLM-L6-v2 gives for unrelated probes and for paraphrases. It defines the scale.
const REFERENCE: (f32, f32) = (0.04, 0.76);
/// An embedder that tells paraphrases from unrelated texts by less cannot be calibrated.
const LEAST_SPREAD: f32 = 0.02;

/// What vectors a store holds. The first that is written decides.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VectorSpace {
    /// The embedder's name, or `None` if the vectors are the caller's own.
    pub embedder: Option<String>,
    /// The size of a vector.
    pub dimensions: usize,
}

impl From<&event::VectorSpace> for VectorSpace {
    fn from(space: &event::VectorSpace) -> Self {
        Self { embedder: space.embedder.clone(), dimensions: space.dimensions as usize }
    }
}

/// Calls the embedder, and checks what it gives as strictly as a caller's vectors.
pub(crate) fn embed(
    embedder: &dyn Embedder,
    texts: &[&str],
    purpose: Purpose,
) -> Result<Vec<Vec<f32>>> {
    let vectors = embedder.embed(texts, purpose)?;
    let fault = if vectors.len() != texts.len() {
        Some(format!("{} vectors for {} texts", vectors.len(), texts.len()))
    } else if vectors.iter().any(|vector| vector.len() != vectors[0].len()) {
        Some("vectors of different sizes".to_owned())
    } else {
        vectors
            .iter()
            .find_map(|vector| check_vector(vector).err())
            .map(|error| format!("a bad vector: {error}"))
    };
    fault.map_or(Ok(vectors), |fault| {
        Err(ModelError::new(format!("the embedder {} returned {fault}", embedder.name())).into())
    })
}

/// Describes an embedder's space by embedding the probes.
pub(crate) fn measure(embedder: &dyn Embedder) -> Result<event::VectorSpace> {
    let vectors = embed(embedder, PROBES.as_flattened(), Purpose::Memory)?;
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let mean_cosine = |are_paraphrases: bool| {
        let pairs = (0..vectors.len())
            .flat_map(|a| (0..a).map(move |b| (a, b)))
            .filter(|(a, b)| (a / 2 == b / 2) == are_paraphrases);
        let cosines: Vec<_> = pairs
            .map(|(a, b)| (&vectors[a], &vectors[b]))
            .map(|(a, b)| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt())
            .collect();
        cosines.iter().sum::<f32>() / cosines.len() as f32
    };
    let calibration =
        Some((mean_cosine(false), mean_cosine(true))).filter(|(unrelated, paraphrase)| {
            paraphrase - unrelated >= LEAST_SPREAD && *paraphrase < 0.999
        });
    Ok(event::VectorSpace {
        embedder: Some(embedder.name().to_owned()),
        dimensions: vectors[0].len() as u32,
        calibration,
    })
}

/// Checks that vectors from `embedder`, or the caller's own for `None`, belong in `space`.
pub(crate) fn check_embedder(space: &event::VectorSpace, embedder: Option<&str>) -> Result<()> {
    match embedder {
        Some(given) if space.embedder.as_deref() != Some(given) => Err(Error::EmbedderMismatch {
            stored: space.embedder.clone().unwrap_or_else(|| "the caller".to_owned()),
            given: given.to_owned(),
        }),
        _ => Ok(()),
    }
}

pub(crate) fn check_dimensions(space: &event::VectorSpace, found: usize) -> Result<()> {
    let expected = space.dimensions as usize;
    if found == expected { Ok(()) } else { Err(Error::Dimensions { expected, found }) }
}

/// Maps one space's cosines to the policy's scale.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scale {
    /// The cosines that stand for the two points of `REFERENCE`.
    unrelated: f32,
    paraphrase: f32,
}

impl Scale {
    /// A caller's vectors come with no texts to probe, so their scale is read off the tenant's
    /// own records: many models put even unrelated texts at a high cosine.
    pub fn new(space: Option<&event::VectorSpace>, index: &Index, samples: &[Doc]) -> Self {
        if let Some((unrelated, paraphrase)) = space.and_then(|space| space.calibration) {
            return Self { unrelated, paraphrase };
        }
        let pairs =
            samples.iter().copied().zip(samples[samples.len().div_ceil(2)..].iter().copied());
        let mut cosines: Vec<_> = pairs.filter_map(|(a, b)| index.similarity(a, b)).collect();
        cosines.sort_by(f32::total_cmp);
        let floor = cosines
            .get(cosines.len() / 4)
            .filter(|&&floor| cosines.len() >= 4 && floor > 0.2)
            .map_or(0.0, |floor| floor.min(0.75));
        let stretched = |reference: f32| floor + (1.0 - floor) * reference;
        Self { unrelated: stretched(REFERENCE.0), paraphrase: stretched(REFERENCE.1) }
    }

    /// Linear on each side of the paraphrase point, so that identical vectors stay at 1.
    pub fn of(self, cosine: f32) -> f32 {
        let (end, reference_end) =
            if cosine > self.paraphrase { (1.0, 1.0) } else { (self.unrelated, REFERENCE.0) };
        REFERENCE.1
            + (cosine - self.paraphrase) / (end - self.paraphrase) * (reference_end - REFERENCE.1)
    }
}
