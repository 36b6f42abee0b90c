//! Appends instructions to a block.

use super::*;

pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: Block,
    pub location: Location,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Self { function, block, location: Location::default() }
    }

    /// Builds every block anew. `rewrite` appends each old instruction, or what replaces it.
    pub fn rewrite(function: &mut Function, mut rewrite: impl FnMut(&mut Builder, Value)) {
        for block in function.blocks.keys() {
            let body = std::mem::take(&mut function.blocks[block].body);
            let mut builder = Builder::new(function, block);
            for value in body {
                builder.location = builder.function[value].location;
                rewrite(&mut builder, value);
            }
        }
    }

    pub fn append(&mut self, value: Value) {
        self.function.blocks[self.block].body.push(value);
    }

    pub fn push(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let inst = Inst { op, args: args.into(), ty, location: self.location };
        let value = self.function.values.push(inst);
        if !op.is_leaf() {
            self.append(value);
        }
        value
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function[value].ty
    }

    pub fn new_block(&mut self) -> Block {
        self.function.blocks.push(BlockData::default())
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = if ty.bits() < 64 { bits & ((1 << ty.bits()) - 1) } else { bits };
        self.push(Op::Const(bits), &[], ty)
    }

    pub fn query(&mut self, query: Query, ty: Type) -> Value {
        self.push(Op::Query(query), &[], ty)
    }

    /// Asks the driver for a `frame::Service`.
    pub fn call_host(&mut self, service: Value, data: Value) -> Value {
        let [function, host] =
            [Query::HostFunction, Query::Host].map(|it| self.query(it, Type::Ptr));
        self.push(Op::HostCall, &[function, host, service, data], I64)
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.push(op.into(), &[left, right], self.type_of(left))
    }

    /// Integer arithmetic that is known not to overflow.
    pub fn exact(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.push(Op::Binary { op, no_overflow: true }, &[left, right], self.type_of(left))
    }

    pub fn binary_with(&mut self, op: Binary, left: Value, right: u64) -> Value {
        let right = self.constant(self.type_of(left), right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, compare: Compare, left: Value, right: Value) -> Value {
        self.push(Op::Compare(compare), &[left, right], BOOL)
    }

    pub fn compare_with(&mut self, compare: Compare, left: Value, right: u64) -> Value {
        let right = self.constant(self.type_of(left), right);
        self.compare(compare, left, right)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.push(Op::Select, &[condition, yes, no], self.type_of(yes))
    }

    pub fn math(&mut self, op: Math, args: &[Value]) -> Value {
        self.push(Op::Math(op), args, self.type_of(args[0]))
    }

    pub fn cast(&mut self, cast: Cast, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty { value } else { self.push(Op::Cast(cast), &[value], ty) }
    }

    /// Truncates an integer, or extends it by `extend`.
    pub fn resize(&mut self, extend: Cast, value: Value, ty: Type) -> Value {
        let narrower = ty.bits() < self.type_of(value).bits();
        self.cast(if narrower { Cast::Trunc } else { extend }, value, ty)
    }

    pub fn as_integer(&mut self, value: Value) -> Value {
        self.cast(Cast::Bits, value, Type::Int(self.type_of(value).bits()))
    }

    pub fn offset(&mut self, pointer: Value, index: Value, scale: i64) -> Value {
        self.push(Op::Offset { scale, in_bounds: false }, &[pointer, index], Type::Ptr)
    }

    pub fn offset_by(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let index = self.constant(I64, bytes);
        self.offset(pointer, index, 1)
    }

    pub fn load(&mut self, access: Access, address: Value, ty: Type) -> Value {
        self.push(Op::Load(access), &[address], ty)
    }

    pub fn store(&mut self, access: Access, address: Value, value: Value) {
        self.push(Op::Store(access), &[address, value], Type::Void);
    }

    /// A new variable that holds `value`.
    pub fn variable(&mut self, value: Value) -> Variable {
        let variable = self.function.variables.push(self.type_of(value));
        self.set(variable, value);
        variable
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.push(Op::Get(variable), &[], self.function.variables[variable])
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.push(Op::Set(variable), &[value], Type::Void);
    }

    pub fn terminate(&mut self, value: Option<Value>, edges: Vec<Edge>) {
        self.function.blocks[self.block].terminator =
            Terminator { value, edges, rare: None, location: self.location };
    }

    pub fn jump(&mut self, to: Block) {
        self.terminate(None, vec![to.into()]);
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.terminate(Some(condition), vec![yes.into(), no.into()]);
    }

    /// Jumps to a new block, and goes on there.
    pub fn enter_new_block(&mut self) -> Block {
        let block = self.new_block();
        self.jump(block);
        self.block = block;
        block
    }

    /// Goes on in a new block where `condition` holds, and leaves for `otherwise` where not.
    pub fn require(&mut self, condition: Value, otherwise: Block) {
        let block = self.new_block();
        self.branch(condition, block, otherwise);
        self.block = block;
    }
}
