//! Takes one kernel from neutral IR to a shared object.

use ferrocl_abi::protocol::{Code, GenerateRequest, Listings, Remark, RemarkKind, Tier};
use ferrocl_abi::signature::ArgumentKind;
use rustc_hash::FxHashSet;

use crate::Failure;
use crate::analysis::polling;
use crate::back::llvm::Style;
use crate::back::{cranelift, lld, llvm};
use crate::debug::DebugInfo;
use crate::front::{self, lift, normalize};
use crate::ir::graph::Graph;
use crate::ir::{self, Function, Location, Op, Program, Query, Value};
use crate::llvm::Context;
use crate::plan::choice::{self, Choice};
use crate::transform::{self, check, workgroup};

/// What a back end gives.
pub struct Object {
    pub bytes: Vec<u8>,
    /// An upper bound.
    pub stack: u64,
    pub remarks: Vec<(Location, RemarkKind)>,
}

pub fn generate(request: &GenerateRequest) -> Result<Code, Failure> {
    // Sub-groups are lanes, which scalar code does not have.
    let tier = match request.settings.tier {
        Tier::Quick if request.kernel.uses_sub_groups => Tier::Optimized,
        asked => asked,
    };
    let mut listings = request.listings.then(Listings::default);
    let context = Context::create();
    let (mut program, debug) = read_kernel(&context, request, tier, listings.as_mut())?;
    let follows_pointers = check::found_pointers::follows_pointers(&program, tier);
    if tier == Tier::Checked {
        check::instrument(&mut program, &request.kernel);
    }
    let specialization = &request.settings.specialization;
    let may_wait = tier == Tier::Optimized && polling::may_wait(&program);
    let kernel = &mut program.kernel;
    // Only LLVM writes debug information, and nothing better will follow its code.
    let tier = if debug.is_some() { Tier::Optimized } else { tier };
    match &debug {
        Some(debug) => debug.watch_variables(kernel),
        None if tier == Tier::Optimized => {
            transform::prepare(kernel, &request.kernel, specialization)
        }
        None => {}
    }
    workgroup::isolate_barriers(kernel);
    let mut graph = transform::ssa::canonicalize_loops(kernel);
    if tier == Tier::Optimized && debug.is_none() {
        choice::divide_loops(kernel, &mut graph, request);
    }
    let Choice { packet, tiling, scalar_reason, vectorize_loops } = match tier {
        Tier::Quick => Choice::scalar("the quick tier is scalar"),
        Tier::Optimized if debug.is_some() => Choice::scalar("it was built with -g"),
        Tier::Checked if !request.kernel.uses_sub_groups => Choice::scalar("it is being checked"),
        _ if may_wait && !request.kernel.uses_sub_groups => {
            Choice::scalar("a loop may wait for what another work-item writes")
        }
        Tier::Optimized | Tier::Checked => choice::choose(kernel, &graph, request),
    };
    let item_cost = choice::scalar_cycles(kernel, &graph, request) as u64;
    let worth_fixing = worth_fixing(kernel, &graph, request);
    let has_loops = program.functions().any(|function| {
        let graph = Graph::of(function);
        graph.order.iter().any(|&block| graph.is_header(block))
    });
    let laid_out = transform::interleaved(&program.kernel, packet.lanes());
    let (function, mut memory) = workgroup::build(&laid_out, &graph, packet, specialization);
    program.kernel = function;

    let summary = match scalar_reason {
        Some(reason) => RemarkKind::Scalar(reason.into()),
        None => RemarkKind::Packet { columns: packet.columns(), rows: packet.rows },
    };
    let mut remarks = vec![(Location::default(), summary)];
    let by_cranelift = (tier == Tier::Quick && !prefers_llvm())
        .then(|| cranelift::compile(&program, &request.target, listings.as_mut()));
    let object = match by_cranelift.flatten() {
        Some(object) => object,
        None => {
            let style = match &debug {
                Some(debug) => Style::Debugged(debug),
                None if tier == Tier::Quick => Style::Unoptimized,
                None if vectorize_loops => Style::OwnLoops,
                None => Style::Optimized(packet),
            };
            llvm::compile(&context, &mut program, style, &request.target, listings.as_mut())?
        }
    };
    memory.stack = object.stack;
    // Those without a line are about the loops over work-items.
    remarks.extend(object.remarks.into_iter().filter(|remark| remark.0 != Location::default()));
    if let Some(listings) = &mut listings {
        listings.remarks = by_line(&program, remarks);
        if listings.vector_ir.is_empty() {
            listings.vector_ir = program.kernel.to_string();
        }
    }
    let (object, width) = (lld::link_shared(&object.bytes)?.into(), packet.lanes());
    Ok(Code {
        object,
        tier,
        width,
        tiling,
        memory,
        item_cost,
        has_loops,
        worth_fixing,
        follows_pointers,
        listings,
    })
}

/// For comparing the two on the same work.
fn prefers_llvm() -> bool {
    std::env::var_os("FERROCL_QUICK_BACK_END").is_some_and(|name| name == "llvm")
}

fn read_kernel(
    context: &Context,
    request: &GenerateRequest,
    tier: Tier,
    listings: Option<&mut Listings>,
) -> Result<(Program, Option<DebugInfo>), Failure> {
    let module = front::load_kernel(context, &request.ir, &request.kernel.name)?;
    let kernel = normalize::normalize(&module, request, tier)?;
    if let Some(listings) = listings {
        listings.scalar_ir = module.to_string();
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
    let divisions =
        kernel.instructions().map(|value| &kernel[value]).filter(|inst| inst.divides_integers());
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
