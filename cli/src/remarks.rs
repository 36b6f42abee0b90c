//! The vectorizer's remarks in words.

use ferrocl_abi::protocol::RemarkKind;
use serde::Serialize;

/// What a remark about a line says.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct Wording {
    pub kind: &'static str,
    pub meaning: &'static str,
    pub help: &'static str,
}

impl Wording {
    /// None for a remark about the kernel as a whole.
    pub fn of(remark: &RemarkKind) -> Option<Self> {
        let (kind, meaning, help) = match remark {
            RemarkKind::Packet { .. } | RemarkKind::Scalar(_) => return None,
            RemarkKind::Gather => (
                "gather",
                "each work-item loads from an address of its own",
                "lay the data out so that neighbouring work-items read neighbouring elements",
            ),
            RemarkKind::Scatter => (
                "scatter",
                "each work-item stores to an address of its own",
                "lay the data out so that neighbouring work-items write neighbouring elements",
            ),
            RemarkKind::CheckedAccess => (
                "checked-access",
                "one vector access where addresses prove adjacent, else one each",
                "if it is slow, make the index the global id plus a value that all work-items share",
            ),
            RemarkKind::DivergentBranch => (
                "divergent-branch",
                "work-items may disagree, and then both ways are run",
                "move shared work out of the arms, or order the data so that neighbours agree",
            ),
            RemarkKind::DivergentLoop => (
                "divergent-loop",
                "a packet goes on until its last work-item is done",
                "give neighbouring work-items similar numbers of rounds",
            ),
            RemarkKind::Serialized => (
                "serialized",
                "runs for one work-item after another",
                "combine values in private or local memory first, and do this less often",
            ),
        };
        Some(Self { kind, meaning, help })
    }

    pub fn title(&self) -> String {
        self.kind.replace('-', " ")
    }
}
