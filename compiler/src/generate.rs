//! Takes one kernel from neutral IR to a shared object.

use ferrocl_abi::protocol::{Code, GenerateRequest, Listings, Remark, RemarkKind, Tier};
use ferrocl_abi::signature::ArgumentKind;
use inkwell::context::Context;
use rustc_hash::FxHashSet;

use crate::debug::DebugInfo;
use crate::ir::graph::Graph;
use crate::ir::{self, Binary, Function, Location, Op, Program, Query, Value};

use crate::lanes::choice::{self, Choice};
use crate::{Failure, frontend, lift, lld, memory, normalize, quick, vectorize, workgroup};

pub fn generate(request: &GenerateRequest) -> Result<Code, Failure> {
    // Sub-groups are lanes, which scalar code does not have.
    let wants_quick = request.settings.tier == Tier::Quick && !request.kernel.uses_sub_groups;
    if wants_quick && let Some(code) = generate_with(request, Tier::Quick)? {
        return Ok(code);
    }
    generate_with(request, Tier::Optimized)?
        .ok_or_else(|| Failure("error: no back end for this kernel".into()))
}

/// None if the tier cannot serve.
fn generate_with(request: &GenerateRequest, tier: Tier) -> Result<Option<Code>, Failure> {
    let mut listings = request.listings.then(Listings::default);
    let context = Context::create();
    let (mut program, debug) = read_kernel(&context, request, tier, listings.as_mut())?;
    let specialization = &request.settings.specialization;
    let kernel = &mut program.kernel;
    // Only LLVM writes debug information, and nothing better will follow its code.
    let tier = if debug.is_some() { Tier::Optimized } else { tier };
    match &debug {
        Some(debug) => debug.watch_variables(kernel),
        None if tier == Tier::Optimized => memory::prepare(kernel, &request.kernel, specialization),
        None => {}
    }
    workgroup::isolate_barriers(kernel);
    let graph = ir::ssa::canonicalize_loops(kernel);
    let Choice { packet, scalar_reason } = match tier {
        Tier::Quick => Choice::scalar("the quick tier is scalar"),
        Tier::Optimized if debug.is_some() => Choice::scalar("it was built with -g"),
        Tier::Optimized => choice::choose(kernel, &graph, request),
    };
    let item_cost = choice::scalar_cycles(kernel, &graph, request) as u64;
    let worth_fixing = worth_fixing(kernel, &graph, request);
    let has_loops = program.functions().any(|function| {
        let graph = Graph::of(function);
        graph.order.iter().any(|&block| graph.is_header(block))
    });
    let laid_out = memory::interleaved(&program.kernel, packet.lanes());
    let (function, mut memory) = workgroup::build(&laid_out, &graph, packet, specialization);
    program.kernel = function;

    let summary = match scalar_reason {
        Some(reason) => RemarkKind::Scalar(reason.into()),
        None => RemarkKind::Packet { columns: packet.columns(), rows: packet.rows },
    };
    let mut remarks = vec![(Location::default(), summary)];
    let object;
    (object, memory.stack) = match tier {
        Tier::Quick => match quick::compile(&program, &request.target, listings.as_mut()) {
            Some(object) => (object.bytes, object.stack),
            None => return Ok(None),
        },
        Tier::Optimized => {
            let object = vectorize::compile(
                &context,
                &mut program,
                debug.as_ref(),
                packet,
                &request.target,
                listings.as_mut(),
            )?;
            // Those without a line are about the loops over work-items.
            remarks.extend(
                object.remarks.into_iter().filter(|remark| remark.0 != Location::default()),
            );
            (object.bytes, object.stack)
        }
    };
    if let Some(listings) = &mut listings {
        listings.remarks = by_line(&program, remarks);
        if tier == Tier::Quick {
            listings.vector_ir = program.kernel.to_string();
        }
    }
    let (object, width) = (lld::link_shared(&object)?.into(), packet.lanes());
    Ok(Some(Code { object, tier, width, memory, item_cost, has_loops, worth_fixing, listings }))
}

fn read_kernel(
    context: &Context,
    request: &GenerateRequest,
    tier: Tier,
    listings: Option<&mut Listings>,
) -> Result<(Program, Option<DebugInfo>), Failure> {
    let module = frontend::load_kernel(context, &request.ir, &request.kernel.name)?;
    let kernel = normalize::normalize(&module, request, tier)?;
    if let Some(listings) = listings {
        listings.scalar_ir = module.print_to_string().to_string();
    }
    lift::lift(&module, kernel, &request.kernel)
}

fn by_line(program: &Program, remarks: Vec<(Location, RemarkKind)>) -> Vec<Remark> {
    let place = |(location, kind)| {
        let ir::SourceLine { file, line } = program.lines[location].clone();
        Remark { file, line, kind }
    };
    let mut remarks: Vec<Remark> = remarks.into_iter().map(place).collect();
    remarks.sort();
    remarks.dedup();
    remarks
}

/// The integer arguments that bound a loop or divide, so that as constants they can unroll the
/// loop or turn the division into a multiplication.
fn worth_fixing(kernel: &Function, graph: &Graph, request: &GenerateRequest) -> Vec<u32> {
    let exits = graph.order.iter().flat_map(|&block| &graph[block].exits);
    let mut pending: Vec<Value> =
        exits.filter_map(|exit| kernel.blocks[exit.0].exit.condition()).collect();
    let divisions = kernel.instructions().map(|value| &kernel[value]).filter(|inst| {
        matches!(inst.op, Op::Binary { op, .. } if op.divides() && !(op == Binary::SDiv && inst.ty.is_float()))
    });
    pending.extend(divisions.map(|inst| inst.args[1]));
    let (homes, mut seen, mut offsets) =
        (kernel.homes(), FxHashSet::default(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        match (kernel[value].op, homes[value]) {
            _ if kernel[value].ty.is_float() || !seen.insert(value) => {}
            (Op::Query(Query::Argument(offset)), _) => _ = offsets.insert(offset),
            (Op::Phi, Some(block)) => {
                let index = kernel.blocks[block].params.iter().position(|&param| param == value);
                pending.extend(ir::tidy::incoming(kernel, graph, block, index.unwrap_or(0)));
            }
            (op, _) if op.is_arithmetic() => pending.extend(&kernel[value].args),
            _ => {}
        }
    }
    let arguments = (0..).zip(&request.kernel.arguments);
    let scalars = arguments
        .filter(|(_, argument)| argument.kind == ArgumentKind::Value && argument.size <= 8);
    scalars
        .filter(|(_, argument)| offsets.contains(&argument.offset))
        .map(|(index, _)| index)
        .collect()
}
