//! Second pointers into a buffer, and accesses whose result shows whether the compiler knows of them.

use super::indices::Guarded;
use super::{BUFFER_LIMIT, Generator, Shape};
use crate::random::tree::*;

/// The driver's `CL_DEVICE_MEM_BASE_ADDR_ALIGN`, in bytes.
const SUB_BUFFER_ALIGNMENT: usize = 128;

impl Generator<'_> {
    pub fn declare_alias(&mut self, owner: usize) {
        use Route::*;
        let route = self.pick(&[
            SameBuffer,
            OverlappingBuffer,
            SubBuffer,
            StructArgument,
            StructArgument,
            IntegerArgument,
            PointerBuffer,
            PointerBuffer,
            IntegerBuffer,
            VolatileVariable,
            IntegerRoundTrip,
        ]);
        let scalar = self.kernel.arrays[owner].scalar;
        let offset = match route {
            SameBuffer => 0,
            SubBuffer => self.pick(&[0, 1, 1]) * SUB_BUFFER_ALIGNMENT / scalar.bytes(),
            _ => self.pick(&[0, 0, 1, 4, 16]),
        };
        let alias = self.new_array(Space::Global, scalar, BUFFER_LIMIT, self.usages[owner]);
        self.kernel.arrays[alias].declaration = Declaration::Alias { owner, offset, route };
    }

    /// Accesses one element through one pointer, writes it through the other, and reads it through
    /// the first. The read is stale if the two are taken for disjoint.
    pub fn interleaved_accesses(&mut self) -> Statement {
        let is_alias = |array: &Array, _| matches!(array.declaration, Declaration::Alias { .. });
        let alias = self.pick_array(is_alias).expect("the kernel has an alias");
        let (owner, offset) = self.kernel.storage(alias);
        let scalar = self.kernel.arrays[owner].scalar;
        let in_owner = self.index(owner, 1, Shape::Varying);
        let owner_index = in_owner.index.clone();
        let Guarded { guard, index } = in_owner.rebased(offset);
        let mut places = [(owner, owner_index), (alias, index)];
        self.random.shuffle(&mut places);
        let [first, second] = places.map(|(array, index)| (Base::Array(array), index));

        let read = |this: &mut Self, (base, index): (Base, Expression)| {
            this.receive(Expression::new(scalar, Operation::Load(base, Access::Function), [index]))
        };
        let write = |this: &mut Self, (base, index): (Base, Expression)| {
            let value = this.value(scalar.into(), Shape::Varying, 0);
            Statement::new(Action::Store(base, Access::Function), [index, value])
        };
        let opening = match self.chance(50) {
            true => read(self, first.clone()),
            false => write(self, first.clone()),
        };
        let block = [opening, write(self, second), read(self, first)];
        Statement::when(guard.unwrap_or(Expression::constant(scalar.signed(), 1)), block)
    }
}
