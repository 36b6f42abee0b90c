//! Emits what an access that is inside its object tells the driver, or notes in a twin or the ledger.

use ferrocl_abi::check::{Action, Topic, Watch};

use super::objects::Place;
use super::{Pass, Reach, expect, ledger, twins};
use crate::ir::*;

impl Pass<'_> {
    /// Returns the origin of what is read. `stored` is the value of a store.
    pub fn watch(
        &mut self,
        builder: &mut Builder,
        reach: Reach,
        stored: Option<Value>,
    ) -> Option<Value> {
        let is_plain_read = reach.action == Action::Read && !reach.is_volatile;
        match reach.object.place {
            Place::Elsewhere | Place::Internal => return None,
            Place::Twinned => return self.in_twin(builder, reach, stored),
            Place::Local => return self.in_ledger(builder, reach, stored),
            Place::Global if !is_plain_read => return self.tell(builder, reach, stored),
            Place::Global | Place::Any => {}
        }
        let (watch, after) = (reach.object.load_watch(builder), builder.new_block());
        if reach.object.place == Place::Any {
            let (has_twin, other) =
                (builder.compare_with(Compare::EQ, watch, Watch::Twin as u64), builder.new_block());
            builder.require(has_twin, other);
            let origin = self.in_twin(builder, reach, stored);
            leave(builder, after, origin);
            builder.block = other;
        }
        let (told, unwanted) = (builder.new_block(), builder.new_block());
        if is_plain_read {
            let is_unwanted = builder.compare_with(Compare::NE, watch, Watch::All as u64);
            expect(builder, is_unwanted, told);
            builder.jump(unwanted);
        } else {
            let is_wanted = builder.compare_with(Compare::NE, watch, Watch::Nothing as u64);
            builder.branch(is_wanted, told, unwanted);
        }
        builder.block = unwanted;
        self.tell_and_join(builder, reach, stored, [told, after])
    }

    fn in_ledger(
        &mut self,
        builder: &mut Builder,
        reach: Reach,
        stored: Option<Value>,
    ) -> Option<Value> {
        let Some(words) = ledger::words_of(builder.function, reach).filter(|_| self.keeps_ledger)
        else {
            return self.tell(builder, reach, stored);
        };
        let (doubtful, after) = (builder.new_block(), builder.new_block());
        let site = self.messenger.site(builder, reach.action, reach.is_volatile);
        let origin = stored.and_then(|value| self.origins.of(value));
        ledger::enter(builder, (reach, words), site, origin, doubtful);
        self.tell_and_join(builder, reach, stored, [doubtful, after])
    }

    /// Ends the path on which the driver hears nothing, has `told` tell it, and joins the two in `after`.
    fn tell_and_join(
        &mut self,
        builder: &mut Builder,
        reach: Reach,
        stored: Option<Value>,
        [told, after]: [Block; 2],
    ) -> Option<Value> {
        leave(builder, after, None);
        builder.block = told;
        let origin = self.tell(builder, reach, stored);
        leave(builder, after, origin);
        builder.block = after;
        Some(builder.function.add_param(after, I64))
    }

    fn tell(
        &mut self,
        builder: &mut Builder,
        reach: Reach,
        stored: Option<Value>,
    ) -> Option<Value> {
        if reach.action == Action::Write {
            let origin = stored.and_then(|value| self.origins.of(value));
            let origin = origin.unwrap_or_else(|| builder.constant(I64, 0));
            self.messenger.set_value(builder, stored);
            self.messenger.set_origin(builder, origin);
        }
        Some(self.messenger.tell_access(builder, Topic::Access, reach))
    }

    fn in_twin(
        &mut self,
        builder: &mut Builder,
        reach: Reach,
        stored: Option<Value>,
    ) -> Option<Value> {
        if reach.action != Action::Read {
            twins::note_write(builder, reach, stored.and_then(|value| self.origins.of(value)));
            return None;
        }
        let is_unwritten = twins::is_unwritten(builder, reach)?;
        let (site, none) =
            (self.messenger.site(builder, Action::Read, false), builder.constant(I64, 0));
        Some(builder.select(is_unwritten, site, none))
    }
}

fn leave(builder: &mut Builder, to: Block, origin: Option<Value>) {
    let args = vec![origin.unwrap_or_else(|| builder.constant(I64, 0))];
    builder.terminate(None, vec![Edge { to, args }]);
}
