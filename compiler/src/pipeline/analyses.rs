//! What each analysis finds, as text for its tests.

use super::kernel::Kernel;
use crate::analysis::induction::counter_step;
use crate::analysis::provenance::Origins;
use crate::analysis::{Shape, Stride, arguments, locality, lock_step, polling, work};
use crate::ir::text::Printer;
use crate::ir::*;
use crate::plan::Plan;

type Report = fn(&Kernel, &Plan) -> String;

/// Each analysis by its name.
pub const ALL: [(&str, Report); 12] = [
    ("graph", |_, plan| on_blocks(plan, graph)),
    ("shapes", |_, plan| on_values(plan, |_, value| shape(plan.shapes[value]))),
    ("divergence", |_, plan| on_blocks(plan, divergence)),
    ("provenance", |_, plan| provenance(plan)),
    ("bundles", |_, plan| on_values(plan, |printer, value| bundle(plan, printer, value))),
    ("locality", |_, plan| on_blocks(plan, streams)),
    ("polling", |kernel, _| format!("may wait: {}\n", polling::may_wait(&kernel.program))),
    ("lock-step", |kernel, _| format!("{:?}\n", lock_step::assumed_lanes(&kernel.program))),
    ("worth-fixing", |kernel, plan| {
        format!(
            "{:?}\n",
            arguments::worth_fixing(plan.function, plan.graph, &kernel.request.kernel)
        )
    }),
    ("work", |kernel, _| {
        let terms = work::terms(&kernel.program, &kernel.request.kernel);
        terms.iter().map(|term| format!("{term:?}\n")).collect()
    }),
    ("plan", |kernel, plan| plan.listing(&kernel.program)),
    ("choice", |kernel, _| format!("{:?}\n", kernel.choice)),
];

fn on_values(plan: &Plan, note: impl Fn(&Printer, Value) -> String) -> String {
    let mut printer = Printer::new(plan.function);
    for data in plan.function.blocks.values() {
        for &value in data.params.iter().chain(&data.body) {
            printer.notes.values[value] = note(&printer, value);
        }
    }
    printer.to_string()
}

fn on_blocks(plan: &Plan, notes: impl Fn(&Plan, &Printer, Block) -> Vec<Option<String>>) -> String {
    let mut printer = Printer::new(plan.function);
    for &block in &plan.graph.order {
        let said: Vec<String> = notes(plan, &printer, block).into_iter().flatten().collect();
        printer.notes.blocks[block] = said.join(", ");
    }
    printer.to_string()
}

fn graph(plan: &Plan, printer: &Printer, block: Block) -> Vec<Option<String>> {
    let (function, graph) = (plan.function, plan.graph);
    let counter = |(index, &param): (usize, &Value)| {
        let step = counter_step(function, graph, block, index)?;
        Some(format!("{} steps by {}", printer.value(param), printer.value(step)))
    };
    let place = [
        (block != ENTRY).then(|| format!("below {}", printer.block(graph[block].parent))),
        graph[block].in_loop.map(|header| format!("in loop {}", printer.block(header))),
    ];
    place.into_iter().chain(function.blocks[block].params.iter().enumerate().map(counter)).collect()
}

fn shape(shape: Shape) -> String {
    let stride = match shape.stride {
        Stride::Known(0) => "uniform".into(),
        Stride::Known(stride) => format!("stride {stride}"),
        Stride::Likely(stride) => format!("likely stride {stride}"),
        Stride::Varying => "varying".into(),
    };
    if shape.rows_differ { stride + " in each row" } else { stride }
}

fn divergence(plan: &Plan, printer: &Printer, block: Block) -> Vec<Option<String>> {
    let control = plan.shapes.control[block];
    vec![
        control.is_join.then(|| "join".into()),
        control.has_own_mask.then(|| "own mask".into()),
        control.diverges.then(|| "diverges".into()),
        control.branch_meets.map(|at| format!("meets at {}", printer.block(at))),
        control.loop_diverges.then(|| "loop diverges".into()),
        control.loop_meets.map(|at| format!("loop meets at {}", printer.block(at))),
    ]
}

fn provenance(plan: &Plan) -> String {
    let origins = Origins::of(plan.function);
    on_values(plan, |_, value| {
        let origin = origins[value];
        let storage = origin.storage.map(|storage| format!(", {storage}")).unwrap_or_default();
        let bounds = if origin.in_bounds { ", in bounds" } else { "" };
        let text = format!(
            "{}, {:?}, {} zeros{storage}{bounds}",
            origin.space, origin.extent, origin.zeros
        );
        if plan.function[value].ty == Type::Ptr { text } else { String::new() }
    })
}

fn bundle(plan: &Plan, printer: &Printer, leader: Value) -> String {
    let member = |&(access, element): &(Value, u32)| {
        let moved = plan.function[access].args.get(1).unwrap_or(&access);
        format!("{} at {element}", printer.value(*moved))
    };
    let members = plan.bundles.led_by(leader).into_iter().flat_map(|bundle| &bundle.members);
    members.map(member).collect::<Vec<_>>().join(", ")
}

fn streams(plan: &Plan, _: &Printer, block: Block) -> Vec<Option<String>> {
    let (function, graph) = (plan.function, plan.graph);
    vec![
        (block == ENTRY && locality::reuses_across_rows(function, graph, plan.packet))
            .then(|| "rows reuse lines".into()),
        (graph.is_header(block) && locality::streams_by_itself(function, graph, block))
            .then(|| "streams by itself".into()),
    ]
}
