//! Turns each block that is enqueued, or asked about, into a kernel, and its uses into library calls
//! that name it by number.

use ferrocl_abi::enqueue::Operation;
use ferrocl_abi::signature::{Argument, ArgumentKind, KernelSignature};

use super::{denormals, space};
use crate::Failure;
use crate::llvm::{Builder, Convention, Layout, Module, Opcode, Ty, Val};

/// What the SPIR-V reader calls: `__enqueue_kernel_events_varargs`, and last the literal's size.
pub const ENQUEUE_WITH_SIZE: &str = "__enqueue_kernel_sized";
/// The queries, as Clang calls them. Each ends with the block's function and its literal.
pub const QUERIES: [(&str, Operation); 6] = [
    ("__get_kernel_work_group_size_impl", Operation::GroupSize),
    ("__get_kernel_preferred_work_group_size_multiple_impl", Operation::PreferredMultiple),
    ("__get_kernel_max_sub_group_size_for_ndrange_impl", Operation::SubGroupSize),
    ("__get_kernel_sub_group_count_for_ndrange_impl", Operation::SubGroupCount),
    ("__get_kernel_max_num_sub_groups_impl", Operation::MostSubGroups),
    ("__get_kernel_local_size_for_sub_group_count_impl", Operation::SizeForSubGroups),
];
/// The forms of `enqueue_kernel`, and whether each has events and local sizes.
const FORMS: [(&str, bool, bool); 5] = [
    ("__enqueue_kernel_basic", false, false),
    ("__enqueue_kernel_varargs", false, true),
    ("__enqueue_kernel_basic_events", true, false),
    ("__enqueue_kernel_events_varargs", true, true),
    (ENQUEUE_WITH_SIZE, true, true),
];
/// Clang has this in the name of a block's function.
const INVOKE_MARK: &str = "_block_invoke";
const UNIFORM_GROUPS: &str = "uniform-work-group-size";
/// A literal is an argument, and the driver copies it for each enqueue.
const MOST_LITERAL_BYTES: u64 = 1 << 20;

/// A block as a kernel.
pub struct Block {
    pub kernel: Val,
    function: Val,
    literal_bytes: u64,
}

impl Block {
    /// Gives the signature of [`Self::kernel`] its arguments, which no metadata describes.
    pub fn complete(&self, mut signature: KernelSignature) -> KernelSignature {
        let mut end = 0;
        for (index, argument) in signature.arguments.iter_mut().enumerate() {
            let (kind, size, name) = match index {
                0 => (ArgumentKind::Value, self.literal_bytes as u32, "captured variables".into()),
                _ => (ArgumentKind::Local, u64::BITS / 8, format!("local size {}", index - 1)),
            };
            *argument = Argument { kind, offset: end, size, name, ..argument.clone() };
            end += size;
        }
        signature.argument_bytes = end;
        signature.observes_groups |= signature.arguments.len() > 1;
        signature
    }
}

/// Clang makes an external kernel of each block that is enqueued. The application must not see it.
pub fn hide_kernels(module: &Module) {
    for function in module.functions().into_iter().filter(|function| function.is_kernel()) {
        let takes_literal = function.parameters().first().is_some_and(|first| {
            first.ty().is_pointer() && first.ty().address_space() == space::GENERIC
        });
        if takes_literal && function.name().contains(INVOKE_MARK) {
            function.set_convention(Convention::SPIR_FUNCTION);
            function.make_internal();
        }
    }
}

/// Returns the blocks in the order of their numbers.
pub fn lower(module: &Module) -> Result<Vec<Block>, Failure> {
    hide_kernels(module);
    let mut lowering = Lowering { module, b: Builder::new(module), blocks: Vec::new() };
    for (symbol, has_events, has_sizes) in FORMS {
        for call in calls_of(module, symbol) {
            lowering.enqueue(call, has_events, has_sizes).ok_or_else(|| refusal(call))?;
        }
    }
    for (symbol, operation) in QUERIES {
        for call in calls_of(module, symbol) {
            lowering.query(call, operation).ok_or_else(|| refusal(call))?;
        }
    }
    forget_addresses(module);
    Ok(lowering.blocks)
}

fn calls_of(module: &Module, symbol: &str) -> Vec<Val> {
    let declared = module.function(symbol).filter(|function| function.is_declaration());
    declared.map(Val::call_sites).unwrap_or_default()
}

fn refusal(call: Val) -> Failure {
    Failure(format!(
        "{}error: a block must be known when it is compiled, take only local pointers, and capture \
         at most {MOST_LITERAL_BYTES} bytes\n",
        call.diagnostic_prefix()
    ))
}

/// A literal holds the address of its function, which nothing calls through. Left in, it would make
/// a block that enqueues itself look recursive.
fn forget_addresses(module: &Module) {
    for function in module.functions().into_iter().filter(|it| it.name().contains(INVOKE_MARK)) {
        for cast in function.users().into_iter().filter(|it| it.is(Opcode::LLVMAddrSpaceCast)) {
            cast.replace_uses(cast.ty().zero());
        }
    }
}

fn without_casts(mut pointer: Val) -> Val {
    while pointer.is(Opcode::LLVMAddrSpaceCast) {
        pointer = pointer.operand(0);
    }
    pointer
}

struct Lowering<'a> {
    module: &'a Module<'a>,
    b: Builder<'a>,
    blocks: Vec<Block>,
}

impl Lowering<'_> {
    fn enqueue(&mut self, call: Val, has_events: bool, has_sizes: bool) -> Option<()> {
        let mut given = call.call_arguments().into_iter();
        // A child starts once its parent has ended, which suits all flags.
        let (queue, _flags, range) = (given.next()?, given.next()?, given.next()?);
        let (none, null) = (self.b.i32(0), self.b.pointer().zero());
        let mut next_if = |is_given, absent| if is_given { given.next() } else { Some(absent) };
        let [count, wait_list, event] = [none, null, null].map(|it| next_if(has_events, it));
        let [function, literal] = [null; 2].map(|it| next_if(true, it));
        let [locals, sizes] = [none, null].map(|it| next_if(has_sizes, it));
        let literal_bytes = match given.next() {
            Some(stated) => stated.constant_bits()?,
            None => self.size_of(literal?)?,
        };
        let function = without_casts(function?);
        let number = self.number_of(function, Some(literal_bytes))?;
        (function.parameters().len() as u64 == 1 + locals?.constant_bits()?).then_some(())?;
        self.b.insert_before(call);
        let [range, wait_list, event, literal, sizes] =
            [range, wait_list?, event?, literal?, sizes?].map(|pointer| self.generic(pointer));
        let arguments = [queue, range?, count?, wait_list?, event?, number, literal?, sizes?];
        self.replace(call, "__ferrocl_enqueue_block", &arguments)
    }

    fn query(&mut self, call: Val, operation: Operation) -> Option<()> {
        let given = call.call_arguments();
        let (first, &[function, _literal]) = given.split_last_chunk()?;
        let number = self.number_of(without_casts(function), None)?;
        let (range, sub_groups) = match *first {
            [range] if range.ty().is_pointer() => (range, self.b.i32(0)),
            [count] => (self.b.pointer().zero(), count),
            _ => (self.b.pointer().zero(), self.b.i32(0)),
        };
        self.b.insert_before(call);
        let arguments = [self.b.i32(operation as u32), number, self.generic(range)?, sub_groups];
        self.replace(call, "__ferrocl_query_block", &arguments)
    }

    fn replace(&self, call: Val, symbol: &str, arguments: &[Val]) -> Option<()> {
        let types: Vec<Ty> = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = self.b.function_type(self.b.int(32), &types);
        let function = self.module.declare(symbol, ty);
        (function.global_type() == ty && call.ty() == ty.result())
            .then(|| call.replace(self.b.call_function(function, arguments)))
    }

    fn generic(&self, pointer: Val) -> Option<Val> {
        let ty = self.b.pointer_in(space::GENERIC);
        pointer.ty().is_pointer().then(|| self.b.reinterpret(pointer, ty))
    }

    fn size_of(&self, literal: Val) -> Option<u64> {
        let ty = match without_casts(literal) {
            slot if slot.is(Opcode::LLVMAlloca) => slot.allocated_type(),
            variable if variable.is_variable() => variable.global_type(),
            _ => return None,
        };
        Some(Layout::of(self.module).size(ty))
    }

    /// A query, which has no `literal_bytes`, takes any kernel of the function.
    fn number_of(&mut self, function: Val, literal_bytes: Option<u64>) -> Option<Val> {
        let is_same = |block: &Block| {
            block.function == function && literal_bytes.is_none_or(|it| it == block.literal_bytes)
        };
        let number = self.blocks.iter().position(is_same).unwrap_or(self.blocks.len());
        if number == self.blocks.len() {
            let literal_bytes = literal_bytes.unwrap_or(0);
            (literal_bytes <= MOST_LITERAL_BYTES).then_some(())?;
            let kernel = self.define_kernel(function, number)?;
            self.blocks.push(Block { kernel, function, literal_bytes });
        }
        Some(self.b.i32(number as u32))
    }

    fn define_kernel(&self, function: Val, number: usize) -> Option<Val> {
        let b = Builder::new(self.module);
        let parameters = function.is_function().then(|| function.parameters())?;
        let (literal, locals) = parameters.split_first()?;
        (literal.ty().is_pointer() && locals.iter().all(|it| it.ty().points_to_local_memory()))
            .then_some(())?;
        let types: Vec<Ty> =
            [b.pointer()].into_iter().chain(locals.iter().map(|local| local.ty())).collect();

        let symbol = function.name();
        let owner = symbol.split(INVOKE_MARK).next()?.trim_start_matches('_');
        let kernel =
            b.add_function(&format!("{owner}.block{number}"), b.function_type(b.void(), &types));
        // The options of the build are in the attributes of its kernels.
        let mut kernels = self.module.functions();
        kernels.retain(|it| it.is_kernel());
        if kernels.iter().all(|&it| denormals::are_flushed(it)) {
            denormals::mark(kernel);
        }
        if kernels
            .iter()
            .all(|it| it.text_attribute(UNIFORM_GROUPS).is_some_and(|it| it != "false"))
        {
            kernel.add_text_attribute(UNIFORM_GROUPS, "true");
        }
        kernel.set_convention(Convention::SPIR_KERNEL);
        b.start(kernel);
        let mut arguments = kernel.parameters();
        arguments[0] = b.reinterpret(arguments[0], literal.ty());
        b.call_function(function, &arguments);
        b.ret(None);
        Some(kernel)
    }
}
