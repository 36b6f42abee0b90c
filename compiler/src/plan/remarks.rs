//! What a plan means to the author of a kernel, as `ferrocl explain` tells it.

use ferrocl_abi::protocol::RemarkKind;

use super::Plan;
use super::serial::Turns;
use crate::ir::*;

impl Plan<'_> {
    /// What is costly on the usual path, by source line.
    pub fn remarks(&self) -> Vec<(Location, RemarkKind)> {
        let (function, graph) = (self.function, self.graph);
        let mut remarks = Vec::new();
        for &block in graph.order.iter().filter(|&&block| !self.branches[block].is_cold) {
            let (data, control) = (&function.blocks[block], self.shapes.control[block]);
            if control.loop_diverges {
                let test = graph[block].exits.first().map_or(block, |exit| exit.0);
                remarks
                    .push((function.blocks[test].terminator.location, RemarkKind::DivergentLoop));
            }
            let stays = |&to: &Block| {
                graph[block].in_loop.is_none_or(|header| graph.loop_contains(header, to))
            };
            if control.diverges && graph[block].successors.iter().all(stays) {
                remarks.push((data.terminator.location, RemarkKind::DivergentBranch));
            }
            for &value in &data.body {
                let inst = &function[value];
                let kind = match (self.bundles.led_by(value), self.turns(block, value)) {
                    (Some(bundle), _) => {
                        let access =
                            self.access(block, bundle, self.branches[block].is_always_masked);
                        access.remark(matches!(inst.op, Op::Store(_)))
                    }
                    (_, Some(Turns::Unrolled | Turns::Loop)) => Some(RemarkKind::Serialized),
                    _ => None,
                };
                remarks.extend(kind.map(|kind| (inst.location, kind)));
            }
        }
        // Those without a line are about the loops over work-items.
        remarks.retain(|remark| remark.0 != Location::default());
        remarks
    }
}
