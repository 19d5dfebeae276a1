//! The models whose revisions and hashes are pinned.

use super::{CONFIG, ONNX, SAFETENSORS, TOKENIZER};

pub(super) const MINILM: &str = "sentence-transformers/all-MiniLM-L6-v2";
pub(super) const DEBERTA_BASE: &str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli";

/// A pinned model. Each of the embedders here pools by the mean.
pub(crate) struct Known {
    pub(super) repository: &'static str,
    /// The name of the vector space, which another export of the same weights shares.
    pub(super) name: &'static str,
    pub(super) revision: &'static str,
    /// The tokens that it was trained to read at once.
    pub window: usize,
    /// Recognises the weights in a folder.
    fingerprint: &'static str,
    /// Each file with its SHA-256 hash.
    files: [(&'static str, &'static str); 3],
}

impl Known {
    pub(super) fn in_repository(repository: &str) -> Option<&'static Self> {
        KNOWN.iter().find(|known| known.repository.eq_ignore_ascii_case(repository))
    }

    pub(super) fn with_fingerprint(fingerprint: &str) -> Option<&'static Self> {
        KNOWN.iter().find(|known| known.fingerprint == fingerprint)
    }

    pub(super) fn sha256(&self, file: &str) -> Option<&'static str> {
        self.files.iter().find(|(name, _)| *name == file).map(|(_, hash)| *hash)
    }
}

const KNOWN: &[Known] = &[
    Known {
        repository: MINILM,
        name: MINILM,
        revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        window: 256,
        fingerprint: "11727174d77444e6",
        files: [
            (CONFIG, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
            (TOKENIZER, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
            (SAFETENSORS, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
        ],
    },
    Known {
        repository: "Xenova/all-MiniLM-L6-v2",
        name: MINILM,
        revision: "751bff37182d3f1213fa05d7196b954e230abad9",
        window: 256,
        fingerprint: "5edad17a6b2c3d74",
        files: [
            (CONFIG, "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7"),
            (TOKENIZER, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
            (ONNX[0], "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"),
        ],
    },
    Known {
        repository: "intfloat/e5-small-v2",
        name: "intfloat/e5-small-v2",
        revision: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        window: 512,
        fingerprint: "107d1c4473c204db",
        files: [
            (CONFIG, "5dfb0363cd0243be179c03bcaafd1542d0fbb95e8cbcf575fff3e229342adc2f"),
            (TOKENIZER, "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"),
            (SAFETENSORS, "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"),
        ],
    },
    Known {
        repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        window: 128,
        fingerprint: "ad9758de1abe54b6",
        files: [
            (CONFIG, "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"),
            (TOKENIZER, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
            (SAFETENSORS, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
        ],
    },
    Known {
        repository: DEBERTA_BASE,
        name: DEBERTA_BASE,
        revision: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
        window: 512,
        fingerprint: "cd47168928a2f104",
        files: [
            (CONFIG, "a6c616d6dabeacf90fd0e776c741d3f0f30a05533ccf0bd3b5b62e94cfaa8d57"),
            (TOKENIZER, "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202"),
            (SAFETENSORS, "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707"),
        ],
    },
    Known {
        repository: "cross-encoder/nli-deberta-v3-xsmall",
        name: "cross-encoder/nli-deberta-v3-xsmall",
        revision: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
        window: 512,
        fingerprint: "7dd1d0237f058ddc",
        files: [
            (CONFIG, "8d9f07bf7ba54a6fc3b1962483056f94c39dcf188db4cf61843e1c88f94b2342"),
            (TOKENIZER, "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964"),
            (SAFETENSORS, "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9"),
        ],
    },
];
