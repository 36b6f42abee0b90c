//! A function's blocks, leaves, memory accesses and calls in Cranelift's IR.

use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::Module;

use super::{Output, machine_type, operations};
use crate::ir::graph::Graph;
use crate::ir::*;

/// Cranelift aligns a stack slot to at most this.
const STACK_ALIGNMENT: u64 = 16;

pub fn function(
    output: &mut Output,
    source: &Function,
    target: &mut clif::Function,
    context: &mut FunctionBuilderContext,
) -> Option<()> {
    let mut b = FunctionBuilder::new(target, context);
    let order = Graph::of(source).order;
    let (mut blocks, mut values) = (SecondaryMap::new(), SecondaryMap::new());
    for &block in &order {
        let created = b.create_block();
        blocks[block] = Some(created);
        for &param in &source.blocks[block].params {
            values[param] = Some(b.append_block_param(created, machine_type(source[param].ty)?));
        }
    }
    b.append_block_params_for_function_params(blocks[ENTRY]?);
    let variables = source.variables.values().map(|&ty| Some(b.declare_var(machine_type(ty)?)));
    let variables = variables.collect::<Option<_>>()?;
    let slot = |data: &StorageData| {
        let bytes = data.bytes + if data.align > STACK_ALIGNMENT { data.align } else { 0 };
        let kind = clif::StackSlotKind::ExplicitSlot;
        Some(b.create_sized_stack_slot(clif::StackSlotData::new(kind, bytes.try_into().ok()?, 4)))
    };
    let slots = source.storage.values().map(slot).collect::<Option<_>>()?;
    let mut translator = Translator { output, source, b, blocks, values, variables, slots };
    for block in order {
        translator.block(block)?;
    }
    translator.b.seal_all_blocks();
    translator.b.finalize(translator.output.module.target_config());
    Some(())
}

struct Translator<'a, 'o> {
    output: &'a mut Output<'o>,
    source: &'a Function,
    b: FunctionBuilder<'a>,
    blocks: SecondaryMap<Block, Option<clif::Block>>,
    values: SecondaryMap<Value, Option<clif::Value>>,
    variables: Vec<cranelift_frontend::Variable>,
    slots: Vec<clif::StackSlot>,
}

impl Translator<'_, '_> {
    fn block(&mut self, block: Block) -> Option<()> {
        let data = &self.source.blocks[block];
        self.b.switch_to_block(self.blocks[block]?);
        for &value in &data.body {
            let inst = &self.source[value];
            let args = self.all(&inst.args)?;
            self.values[value] = match inst.op {
                Op::Math(math @ (Math::EstimateRecip | Math::EstimateRsqrt)) => {
                    let callee = self.output.estimate(math)?;
                    let callee = self.output.module.declare_func_in_func(callee, self.b.func);
                    let call = self.b.ins().call(callee, &args);
                    self.b.inst_results(call).first().copied()
                }
                op if op.is_arithmetic() => {
                    Some(operations::arithmetic(&mut self.b, self.source, inst, &args)?)
                }
                _ => self.effect(inst, &args)?,
            };
        }
        let value = self.all(data.terminator.value.as_slice())?;
        let mut edges = Vec::new();
        for edge in &data.terminator.edges {
            let args: Vec<clif::BlockArg> =
                self.all(&edge.args)?.into_iter().map(Into::into).collect();
            edges.push((self.blocks[edge.to]?, args));
        }
        match &edges[..] {
            [(to, args)] => self.b.ins().jump(*to, args),
            [yes, no] => self.b.ins().brif(value[0], yes.0, &yes.1, no.0, &no.1),
            _ => self.b.ins().return_(&value),
        };
        Some(())
    }

    fn all(&mut self, values: &[Value]) -> Option<Vec<clif::Value>> {
        values.iter().map(|&value| self.values[value].or_else(|| self.leaf(value))).collect()
    }

    /// Made anew at each use.
    fn leaf(&mut self, value: Value) -> Option<clif::Value> {
        let (b, inst) = (&mut self.b, &self.source[value]);
        let ty = machine_type(inst.ty)?;
        Some(match inst.op {
            Op::Const(bits) if ty == types::F32 => {
                b.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32))
            }
            Op::Const(bits) if ty == types::F64 => {
                b.ins().f64const(clif::immediates::Ieee64::with_bits(bits))
            }
            Op::Const(bits) => b.ins().iconst(ty, bits as i64),
            Op::Column | Op::Row => b.ins().iconst(ty, 0),
            Op::Parameter(index) => b.block_params(self.blocks[ENTRY]?)[index as usize],
            Op::Data(data) => {
                let symbol =
                    self.output.module.declare_data_in_func(self.output.data[data], b.func);
                b.ins().symbol_value(ty, symbol)
            }
            Op::Storage(storage) => {
                let align = self.source.storage[storage].align;
                let address = b.ins().stack_addr(ty, self.slots[storage.as_u32() as usize], 0);
                if align <= STACK_ALIGNMENT {
                    return Some(address);
                }
                let beyond = b.ins().iadd_imm_s(address, align as i64 - 1);
                b.ins().band_imm_s(beyond, -(align as i64))
            }
            _ => return None,
        })
    }

    /// None if it cannot be translated; otherwise the result, if there is one.
    fn effect(&mut self, inst: &Inst, args: &[clif::Value]) -> Option<Option<clif::Value>> {
        let (b, flags, config) =
            (&mut self.b, MemFlagsData::new(), self.output.module.target_config());
        match inst.op {
            Op::Load(_) => {
                return Some(Some(b.ins().load(machine_type(inst.ty)?, flags, args[0], 0)));
            }
            Op::Store(_) => _ = b.ins().store(flags, args[1], args[0], 0),
            Op::Atomic(Atomic::Store, _) if b.func.dfg.value_type(args[1]).is_int() => {
                b.ins().atomic_store(flags, args[1], args[0]);
            }
            Op::Atomic(atomic, _) => {
                return self.atomic(atomic, machine_type(inst.ty)?, args).map(Some);
            }
            Op::Fence => _ = b.ins().fence(),
            Op::Copy => b.call_memmove(config, args[0], args[1], args[2]),
            Op::Fill => b.call_memset(config, args[0], args[1], args[2]),
            Op::Get(variable) => {
                return Some(Some(b.use_var(self.variables[variable.as_u32() as usize])));
            }
            Op::Set(variable) => b.def_var(self.variables[variable.as_u32() as usize], args[0]),
            Op::Call { callee, .. } => {
                let callee =
                    self.output.module.declare_func_in_func(self.output.callees[callee], b.func);
                let call = b.ins().call(callee, args);
                return Some(b.inst_results(call).first().copied());
            }
            Op::HostCall => {
                let signature =
                    b.import_signature(self.output.signature(&[Type::Ptr, I32, Type::Ptr], I64)?);
                let call = b.ins().call_indirect(signature, args[0], &args[1..]);
                return Some(b.inst_results(call).first().copied());
            }
            _ => return None,
        }
        Some(None)
    }

    fn atomic(
        &mut self,
        atomic: Atomic,
        ty: clif::Type,
        args: &[clif::Value],
    ) -> Option<clif::Value> {
        let (ins, flags) = (self.b.ins(), MemFlagsData::new());
        let op = match atomic {
            _ if ty.is_float() => return None,
            Atomic::Load => return Some(ins.atomic_load(ty, flags, args[0])),
            Atomic::CompareExchange => {
                return Some(ins.atomic_cas(flags, args[0], args[1], args[2]));
            }
            Atomic::Exchange => AtomicRmwOp::Xchg,
            Atomic::Subtract => AtomicRmwOp::Sub,
            Atomic::Update(Fold::Add) => AtomicRmwOp::Add,
            Atomic::Update(Fold::Min) => AtomicRmwOp::Smin,
            Atomic::Update(Fold::Max) => AtomicRmwOp::Smax,
            Atomic::Update(Fold::UMin) => AtomicRmwOp::Umin,
            Atomic::Update(Fold::UMax) => AtomicRmwOp::Umax,
            Atomic::Update(Fold::And) => AtomicRmwOp::And,
            Atomic::Update(Fold::Or) => AtomicRmwOp::Or,
            Atomic::Update(Fold::Xor) => AtomicRmwOp::Xor,
            Atomic::Update(Fold::Mul) | Atomic::Store => return None,
        };
        Some(ins.atomic_rmw(ty, flags, op, args[0], args[1]))
    }
}
