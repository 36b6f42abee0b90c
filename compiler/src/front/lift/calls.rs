//! Calls of functions and of the primitives in `primitives.h`.

use ferrocl_abi::frame::Service;

use super::*;
use crate::front::normalize::primitives::query_named;
use crate::front::normalize::unreachable::END_WORK_ITEM;
use crate::ir::graph::Graph;
use crate::llvm::Place;

impl Lifter<'_> {
    pub(super) fn call(&mut self, inst: Val) -> Lifted<Parts> {
        let Some(function) = inst.called_function() else {
            // The front ends refuse a program's own pointers to functions, so this is the driver's.
            let operands = [inst.callee()].into_iter().chain(inst.call_arguments());
            let args = operands.map(|operand| self.scalar(operand)).collect::<Lifted<Parts>>()?;
            return Ok(smallvec![self.builder.push(Op::HostCall, &args, I64)]);
        };
        let name = function.name();
        if let Some(intrinsic) = name.strip_prefix("llvm.") {
            return self.intrinsic(inst, intrinsic);
        }
        if name == END_WORK_ITEM {
            // The block returns here, and the rest of it is never reached.
            self.builder.terminate(None, Vec::new());
            self.builder.block = self.builder.new_block();
            return Ok(Parts::new());
        }
        let mut args = Parts::new();
        for argument in inst.call_arguments() {
            args.extend(self.parts(argument)?);
        }
        let ty = self.shared.leaves(inst.ty()).first().map_or(Type::Void, |leaf| leaf.0);
        let result = if !function.is_declaration() {
            let callee = self.shared.callee(function)?;
            let body = &self.shared.callees[callee];
            let touches_memory = |value: Value| match body[value].op {
                Op::Load(access) => access.space != Space::Constant,
                op => op.has_effect(),
            };
            let pure = !body.instructions().any(touches_memory);
            let is_rare = function.attribute(Place::Function, "noinline").is_some();
            let lanewise = pure && !is_rare && is_lanewise(body);
            self.builder.push(Op::Call { callee, pure, lanewise }, &args, ty)
        } else if let Some(query) = query_named(&name) {
            self.builder.query(query, ty)
        } else {
            let name = name.strip_prefix("__ferrocl_").ok_or_else(|| unsupported(inst))?;
            primitive(&mut self.builder, name, &args, ty).ok_or_else(|| unsupported(inst))?
        };
        Ok([result].into_iter().filter(|_| ty != Type::Void).collect())
    }
}

/// For a pure function. What it calls for each lane must be a builtin's rare path, which is as safe.
fn is_lanewise(function: &Function) -> bool {
    if !function.parameters.iter().chain([&function.result]).all(|ty| ty.is_float()) {
        return false;
    }
    let graph = Graph::of(function);
    let is_rare = |block: Block| {
        let above = |&block: &Block| (block != ENTRY).then(|| graph[block].parent);
        std::iter::successors(Some(block), above)
            .any(|it| it != ENTRY && function.is_rare(&graph, it))
    };
    let is_safe = |&block: &Block| {
        function.blocks[block].body.iter().all(|&value| match function[value].op {
            Op::Call { lanewise, .. } => lanewise || is_rare(block),
            op => op.is_arithmetic(),
        })
    };
    let returns = graph.order.iter().filter(|&&block| graph[block].successors.is_empty());
    !graph.has_loops() && returns.count() == 1 && graph.order.iter().all(is_safe)
}

fn primitive(builder: &mut Builder, name: &str, args: &[Value], ty: Type) -> Option<Value> {
    Some(match name {
        "barrier" => builder.push(Op::Barrier, &[], ty),
        "estimate_recip" => builder.math(Math::EstimateRecip, args),
        "estimate_rsqrt" => builder.math(Math::EstimateRsqrt, args),
        "group_scratch" => builder.query(Query::GroupScratch, ty),
        "is_local" => lies_in(builder, args[0], Query::LocalBlock, Query::LocalBytes),
        "is_private" => lies_in(builder, args[0], Query::PrivateBlock, Query::PrivateBytes),
        "host_function" => builder.query(Query::HostFunction, ty),
        "host" => builder.query(Query::Host, ty),
        "host_call" => builder.call_host(args[0], args[1]),
        "device_request" => {
            let service = builder.constant(I32, Service::Enqueue as u64);
            builder.call_host(service, args[0])
        }
        _ => {
            let (op, operands) =
                sub_group(builder.function, name.strip_prefix("sub_group_")?, args)?;
            builder.push(Op::SubGroup(op), &args[..operands], ty)
        }
    })
}

/// The operation, and how many of `args` it keeps.
fn sub_group(function: &Function, name: &str, args: &[Value]) -> Option<(SubGroup, usize)> {
    let constant = |index: usize| function.constant(args[index]);
    let fold = || Fold::ALL.get(constant(1)? as usize).copied();
    Some(match name.split('_').next()? {
        "barrier" => (SubGroup::Barrier, 0),
        "ballot" => (SubGroup::Ballot, 1),
        "shuffle" => (SubGroup::Shuffle, 2),
        "reduce" => (SubGroup::Reduce { fold: fold()?, cluster: constant(2)? as u32 }, 1),
        "scan" => (SubGroup::Scan { fold: fold()?, inclusive: constant(2)? != 0 }, 1),
        _ => return None,
    })
}

fn lies_in(builder: &mut Builder, address: Value, start: Query, bytes: Query) -> Value {
    let (start, bytes) = (builder.query(start, Type::Ptr), builder.query(bytes, I64));
    let start = builder.as_integer(start);
    let distance = builder.binary(Binary::Sub, address, start);
    // A pointer just past the last variable belongs to the block too.
    let inside =
        builder.compare(Compare::unsigned(Compare::LESS | Compare::EQUAL), distance, bytes);
    builder.cast(Cast::ZExt, inside, I32)
}
