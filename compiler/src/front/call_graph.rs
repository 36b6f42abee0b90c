//! What the kernels reach, and whether all of it can be compiled.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tidy::source_name;
use super::{builtins, ignored, intrinsics};
use crate::Failure;
use crate::llvm::{Layout, Opcode, Val, ValueKind};

/// What one function or variable does by itself.
#[derive(Default)]
pub struct Node {
    /// The functions and variables that it mentions.
    uses: Vec<Val>,
    pub private_bytes: u64,
    pub observes_groups: bool,
    pub uses_sub_groups: bool,
    pub uses_printf: bool,
    pub uses_device_queues: bool,
}

pub struct CallGraph {
    nodes: FxHashMap<Val, Node>,
}

impl CallGraph {
    /// Fails with all that `roots` reach and that is undefined, recursive or unsupported.
    pub fn new(layout: Layout, roots: &[Val]) -> Result<Self, Failure> {
        let mut walk = Walk {
            layout,
            nodes: FxHashMap::default(),
            callers: FxHashSet::default(),
            messages: FxHashSet::default(),
            log: String::new(),
        };
        roots.iter().for_each(|&root| walk.visit(root, root));
        if walk.log.is_empty() { Ok(Self { nodes: walk.nodes }) } else { Err(Failure(walk.log)) }
    }

    /// `root` and all that it reaches.
    pub fn reached_from(&self, root: Val) -> Vec<(Val, &Node)> {
        let (mut pending, mut seen, mut reached) = (vec![root], FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            if seen.insert(value) {
                let node = &self.nodes[&value];
                pending.extend(&node.uses);
                reached.push((value, node));
            }
        }
        reached
    }
}

struct Walk {
    layout: Layout,
    nodes: FxHashMap<Val, Node>,
    /// The functions whose bodies are being walked.
    callers: FxHashSet<Val>,
    /// The log has each message once, at the first place that it applies to.
    messages: FxHashSet<String>,
    log: String,
}

impl Walk {
    fn refuse(&mut self, at: Val, message: String) {
        let line = format!("{}error: {message}\n", at.diagnostic_prefix());
        if self.messages.insert(message) {
            self.log += &line;
        }
    }

    fn visit(&mut self, global: Val, mentioned_at: Val) {
        if self.nodes.contains_key(&global) {
            return;
        }
        self.nodes.insert(global, Node::default());
        let node = match (global.is_function(), global.is_declaration()) {
            (true, false) => self.visit_body(global),
            (true, true) => self.visit_declaration(global, mentioned_at),
            (false, _) => self.visit_variable(global, mentioned_at),
        };
        self.nodes.insert(global, node);
    }

    fn visit_variable(&mut self, variable: Val, mentioned_at: Val) -> Node {
        let mut uses = Vec::new();
        match variable.initializer() {
            Some(initializer) => initializer.collect_globals(&mut uses),
            None => {
                let name = source_name(&variable.name());
                self.refuse(mentioned_at, format!("use of undefined variable '{name}'"));
            }
        }
        uses.iter().for_each(|&used| self.visit(used, mentioned_at));
        Node { uses, ..Node::default() }
    }

    fn visit_declaration(&mut self, function: Val, mentioned_at: Val) -> Node {
        let symbol = function.name();
        if symbol.starts_with("llvm.") {
            if !intrinsics::is_supported(&symbol) {
                self.refuse(mentioned_at, format!("the intrinsic '{symbol}' is not supported"));
            }
            return Node::default();
        }
        let Some(traits) = builtins::describe(&symbol) else {
            let name = source_name(&symbol);
            self.refuse(mentioned_at, format!("call to undefined function '{name}'"));
            return Node::default();
        };
        Node {
            observes_groups: traits.observes_groups,
            uses_sub_groups: traits.uses_sub_groups,
            uses_printf: symbol == "printf",
            uses_device_queues: traits.uses_device_queues,
            ..Node::default()
        }
    }

    fn visit_body(&mut self, function: Val) -> Node {
        let mut node = Node::default();
        self.callers.insert(function);
        for instruction in function.instructions() {
            self.check(instruction);
            if instruction.is(Opcode::LLVMAlloca) {
                let size = self.layout.size(instruction.allocated_type());
                node.private_bytes = node.private_bytes.saturating_add(size);
            }
            if ignored::is_ignored_query(instruction) {
                continue;
            }
            let known = node.uses.len();
            for operand in instruction.operands() {
                operand.collect_globals(&mut node.uses);
            }
            node.uses[known..].iter().for_each(|&used| self.visit(used, instruction));
        }
        self.callers.remove(&function);
        node
    }

    fn check(&mut self, instruction: Val) {
        let unsupported = match instruction.opcode() {
            Some(Opcode::LLVMIndirectBr) => "a computed goto",
            Some(Opcode::LLVMCallBr) => "inline assembly",
            Some(Opcode::LLVMVAArg) => "a variable argument list",
            Some(Opcode::LLVMFRem) => "a remainder of this type",
            Some(Opcode::LLVMAlloca) if instruction.operand(0).constant_bits().is_none() => {
                "private memory of variable size"
            }
            Some(Opcode::LLVMCall) => match instruction.callee().kind() {
                ValueKind::LLVMFunctionValueKind => return self.check_call(instruction),
                ValueKind::LLVMInlineAsmValueKind => "inline assembly",
                _ => "a call through a pointer or an alias",
            },
            _ => return,
        };
        self.refuse(instruction, format!("{unsupported} is not supported"));
    }

    fn check_call(&mut self, call: Val) {
        let callee = call.callee();
        let name = || source_name(&callee.name());
        if self.callers.contains(&callee) {
            self.refuse(
                call,
                format!(
                    "recursive call to '{}' cannot become a loop; OpenCL has no recursion",
                    name()
                ),
            );
        } else if callee.global_type() != call.called_type() {
            self.refuse(call, format!("'{}' is declared and defined with different types", name()));
        }
    }
}
