//! A plan in words, for people and for tests.

use super::Plan;
use super::access::AccessPlan;
use super::branches::Guard;
use crate::ir::Program;
use crate::ir::text::Printer;

impl Plan<'_> {
    /// The function as text, with the decisions as comments. It is one of `program`'s.
    pub fn listing(&self, program: &Program) -> String {
        let mut printer = Printer::with_lines(self.function, program);
        let prefetches = super::prefetch::plan(self);
        for &block in &self.graph.order {
            let (plan, control) = (self.branches[block], self.shapes.control[block]);
            let words = [
                (control.has_own_mask && plan.guard == Guard::AnyLane, "guarded"),
                (control.has_own_mask && plan.guard == Guard::Rare, "rarely entered"),
                (control.has_own_mask && plan.guard == Guard::None, "unguarded"),
                (plan.has_full_copy, "full copy"),
                (plan.loop_has_full_copy, "full copy of the loop"),
                (plan.is_always_masked, "masked"),
                (plan.is_cold, "cold"),
                (plan.is_compact && !plan.is_cold, "compact"),
            ];
            let said: Vec<&str> = words.iter().filter(|word| word.0).map(|word| word.1).collect();
            printer.notes.blocks[block] = said.join(", ");
            let data = &self.function.blocks[block];
            for &value in data.params.iter().chain(&data.body) {
                let mut notes = Vec::new();
                if let Some(bundle) = self.bundles.led_by(value) {
                    let AccessPlan { guess, method, .. } =
                        self.access(block, bundle, plan.is_always_masked);
                    let tried =
                        guess.map(|(stride, fast)| format!("if stride {stride}: {fast:?}, else "));
                    notes.push(format!("{}{method:?}", tried.unwrap_or_default()));
                }
                notes.extend(self.turns(block, value).map(|turns| format!("{turns:?}")));
                notes.extend(prefetches[value].map(|_| "prefetched".into()));
                if let Some(pack) = self.packs.holding(value).filter(|pack| pack.leader == value) {
                    notes.push(format!("pack of {}", printer.list(&pack.members)));
                }
                notes.extend(
                    Some(printer.notes.values[value].clone()).filter(|line| !line.is_empty()),
                );
                printer.notes.values[value] = notes.join("; ");
            }
        }
        printer.to_string()
    }
}
