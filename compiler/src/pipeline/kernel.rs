//! The passes on the compiler's own IR. They turn a kernel into a work-group function for a packet.

use std::borrow::Cow;

use ferrocl_abi::protocol::{Code, GenerateRequest, Listings, MemoryNeeds, Tier, WorkTerm};

use super::runner::{Form, Pass};
use crate::Failure;
use crate::analysis::{Scope, Shapes, arguments, lock_step, polling, work};
use crate::back::Object;
use crate::debug::DebugInfo;
use crate::ir::graph::Graph;
use crate::ir::verify::{Role, verify};
use crate::ir::{Function, Program};
use crate::plan::choice::{self, Choice};
use crate::plan::cpu::CpuModel;
use crate::plan::{self, Plan, View};
use crate::transform::check::found_pointers::follows_pointers;
use crate::transform::{self, cleanup, ssa, workgroup};

pub type KernelPass = Pass<fn(&mut Kernel) -> Result<(), Failure>>;

/// A program, with what the passes have decided about it.
pub struct Kernel<'a> {
    pub program: Program,
    pub debug: Option<DebugInfo>,
    pub request: &'a GenerateRequest,
    pub tier: Tier,
    pub cpu: CpuModel,
    pub choice: Choice,
    /// What the main function is by now.
    pub role: Role,
    pub has_canonical_loops: bool,
    summary: Summary,
}

/// What the driver is told of the code.
#[derive(Default)]
struct Summary {
    memory: MemoryNeeds,
    item_cost: u64,
    has_loops: bool,
    work: Vec<WorkTerm>,
    worth_fixing: Vec<u32>,
    follows_pointers: bool,
}

impl<'a> Kernel<'a> {
    pub fn new(
        program: Program,
        debug: Option<DebugInfo>,
        request: &'a GenerateRequest,
        tier: Tier,
    ) -> Self {
        let choice = Choice::scalar(match tier {
            Tier::Quick => "the quick tier is scalar",
            _ => "it was built with -g",
        });
        let summary =
            Summary { follows_pointers: follows_pointers(&program, tier), ..Summary::default() };
        let (cpu, role) = (CpuModel::of(&request.target), Role::Kernel);
        Self {
            program,
            debug,
            request,
            tier,
            cpu,
            choice,
            role,
            has_canonical_loops: false,
            summary,
        }
    }

    /// Gives `look` the plan of the main function in the chosen packet.
    pub fn with_plan<T>(&self, look: impl FnOnce(&Plan) -> T) -> T {
        let function = &self.program.kernel;
        look(&Plan::new(function, &Graph::of(function), self.choice.packet, &self.cpu))
    }

    pub fn describe(
        self,
        object: Object,
        flushes_denormals: bool,
        listings: Option<Listings>,
    ) -> Code {
        let Summary { memory, item_cost, has_loops, work, worth_fixing, follows_pointers } =
            self.summary;
        Code {
            object: object.bytes.into(),
            tier: self.tier,
            width: self.choice.packet.lanes(),
            rivals: self.choice.rivals.into_iter().flatten().collect(),
            tiling: self.choice.tiling,
            memory: MemoryNeeds { stack: object.stack, ..memory },
            item_cost,
            has_loops,
            work,
            worth_fixing,
            follows_pointers,
            flushes_denormals,
            listings,
        }
    }

    /// Applies a change that may leave the loops of the main function in any form.
    fn change(&mut self, change: impl FnOnce(&mut Function)) -> Result<(), Failure> {
        change(&mut self.program.kernel);
        self.has_canonical_loops = false;
        Ok(())
    }
}

impl Form for Kernel<'_> {
    fn size(&self) -> usize {
        self.program.functions().map(|function| function.instructions().count()).sum()
    }

    fn text(&self) -> String {
        match self.role == Role::WorkGroup
            && self.has_canonical_loops
            && self.choice.packet.lanes() > 1
        {
            true => self
                .with_plan(|plan| format!("; {:?}\n{}", plan.packet, plan.listing(&self.program))),
            false => self.program.to_string(),
        }
    }

    fn verify(&self) -> Result<(), Failure> {
        verify(&self.program, self.role, self.has_canonical_loops)?;
        if !self.has_canonical_loops {
            return Ok(());
        }
        let (function, packet) = (&self.program.kernel, self.choice.packet);
        let graph = Graph::of(function);
        Shapes::of(function, &graph, Scope::Packet(packet)).verify(function, &graph, packet)
    }
}

pub const CLEAN_UP: KernelPass = Pass::required("clean-up", |kernel| {
    kernel.program.callees.values_mut().for_each(cleanup::simplify);
    kernel.change(cleanup::simplify)
});

pub const INSTRUMENT: KernelPass = Pass::required("instrument", |kernel| {
    transform::check::instrument(&mut kernel.program, &kernel.request.kernel);
    Ok(())
});

pub const WATCH_VARIABLES: KernelPass = Pass::required("watch-variables", |kernel| {
    kernel.debug.iter().for_each(|debug| debug.watch_variables(&mut kernel.program.kernel));
    Ok(())
});

pub const READ_ARGUMENTS: KernelPass = Pass::optional("read-arguments", |kernel| {
    let signature = &kernel.request.kernel;
    kernel.change(|function| transform::arguments::read_once(function, signature))
});

pub const LAY_OUT_PRIVATE: KernelPass =
    Pass::optional("lay-out-private", |kernel| kernel.change(transform::private::choose_layouts));

pub const MARK_SPACES: KernelPass =
    Pass::optional("mark-spaces", |kernel| kernel.change(transform::spaces::mark));

pub const NARROW_INDICES: KernelPass = Pass::optional("narrow-indices", |kernel| {
    let small_objects = kernel.request.settings.specialization.small_objects;
    kernel.change(|function| transform::indices::narrow(function, small_objects))
});

pub const MARK_STREAMING: KernelPass = Pass::optional("mark-streaming", |kernel| {
    let launch = &kernel.request.settings.specialization;
    // Only where the range is cut into long rows does a thread fill whole lines, one after another.
    if launch.exceeds_caches && launch.disjoint && !kernel.request.kernel.observes_groups {
        transform::streaming::mark_streaming(&mut kernel.program.kernel);
    }
    Ok(())
});

pub const ISOLATE_BARRIERS: KernelPass =
    Pass::required("isolate-barriers", |kernel| kernel.change(workgroup::barriers::isolate));

pub const CANONICALIZE_LOOPS: KernelPass = Pass::required("canonicalize-loops", |kernel| {
    let Program { kernel: main, callees, .. } = &mut kernel.program;
    [main].into_iter().chain(callees.values_mut()).for_each(ssa::canonicalize_loops);
    kernel.has_canonical_loops = true;
    Ok(())
});

pub const LIMIT_REGIONS: KernelPass = Pass::optional("limit-regions", |kernel| {
    workgroup::barriers::limit_copies(&mut kernel.program.kernel);
    Ok(())
});

pub const FISSION: KernelPass = Pass::optional("fission", |kernel| {
    let (function, packet) =
        (&mut kernel.program.kernel, choice::native_packet(kernel.request, &kernel.cpu));
    let fissions =
        plan::fission::find(&View::new(function, &Graph::of(function), packet, &kernel.cpu));
    if !fissions.is_empty() {
        fissions.iter().for_each(|fission| fission.apply(function));
        cleanup::simplify(function);
        ssa::canonicalize_loops(function);
    }
    Ok(())
});

pub const CHOOSE_CHECKED_PACKET: KernelPass = Pass::required("choose-checked-packet", |kernel| {
    kernel.choice = choice::checked(&kernel.program, kernel.request, &kernel.cpu);
    Ok(())
});

pub const CHOOSE_PACKET: KernelPass = Pass::required("choose-packet", |kernel| {
    let (function, request) = (&kernel.program.kernel, kernel.request);
    kernel.choice = match choice::sub_group(function, request) {
        Some(choice) => choice,
        None if polling::may_wait(&kernel.program) => {
            Choice::scalar("a loop may wait for what another work-item writes")
        }
        None if let (None, Some(lanes)) =
            (request.settings.width, lock_step::assumed_lanes(&kernel.program)) =>
        {
            choice::in_lock_step(function, request, lanes)
        }
        None => choice::choose(function, &Graph::of(function), request, &kernel.cpu),
    };
    Ok(())
});

pub const SUMMARIZE: KernelPass = Pass::required("summarize", |kernel| {
    let (function, summary) = (&kernel.program.kernel, &mut kernel.summary);
    let graph = Graph::of(function);
    summary.item_cost = choice::scalar_cycles(function, &graph, &kernel.cpu) as u64;
    summary.worth_fixing = arguments::worth_fixing(function, &graph, &kernel.request.kernel);
    if kernel.tier != Tier::Optimized {
        summary.work = work::terms(&kernel.program, &kernel.request.kernel);
    }
    summary.has_loops = graph.has_loops()
        || kernel.program.callees.values().any(|callee| Graph::of(callee).has_loops());
    Ok(())
});

pub const INTERLEAVE: KernelPass = Pass::required("interleave", |kernel| {
    if let Cow::Owned(function) =
        transform::private::interleaved(&kernel.program.kernel, kernel.choice.packet.lanes())
    {
        kernel.program.kernel = function;
    }
    Ok(())
});

pub const BUILD_WORK_GROUP: KernelPass = Pass::required("build-work-group", |kernel| {
    let (function, launch) = (&kernel.program.kernel, &kernel.request.settings.specialization);
    let (built, memory) =
        workgroup::build(function, &Graph::of(function), kernel.choice.packet, launch);
    (kernel.role, kernel.summary.memory) = (Role::WorkGroup, memory);
    kernel.change(|function| *function = built)
});

pub const SCHEDULE: KernelPass = Pass::optional("schedule", |kernel| {
    for (block, body) in kernel.with_plan(|plan| plan::schedule::reorder(plan, &plan.packs)) {
        kernel.program.kernel.blocks[block].body = body;
    }
    Ok(())
});
