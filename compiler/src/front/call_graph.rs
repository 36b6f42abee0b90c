//! What the kernels reach, and whether all of it can be compiled.

use inkwell::llvm_sys::LLVMOpcode;
use inkwell::module::Module;
use inkwell::targets::TargetData;
use inkwell::types::FunctionType;
use inkwell::values::FunctionValue;
use rustc_hash::{FxHashMap, FxHashSet};

use super::unit::source_name;
use super::{ignored, intrinsics};
use crate::Failure;
use crate::front::builtins;
use crate::llvm::checked::{self, Value};

const MAX_ERRORS: usize = 20;

/// A function or a variable.
#[derive(Default)]
pub struct Node<'c> {
    /// The functions and variables that it mentions.
    uses: Vec<Value<'c>>,
    pub private_bytes: u64,
    pub observes_groups: bool,
    pub uses_sub_groups: bool,
    pub uses_printf: bool,
}

pub struct CallGraph<'c> {
    nodes: FxHashMap<Value<'c>, Node<'c>>,
}

impl<'c> CallGraph<'c> {
    /// Fails on anything undefined, recursive or unsupported that `roots` reach.
    pub fn new(module: &Module<'c>, roots: &[Value<'c>]) -> Result<Self, Failure> {
        let mut walk = Walk {
            layout: super::executable::layout(module),
            nodes: FxHashMap::default(),
            callers: FxHashSet::default(),
            errors: Vec::new(),
        };
        roots.iter().for_each(|&root| walk.visit(root, root));
        if walk.errors.is_empty() {
            return Ok(Self { nodes: walk.nodes });
        }
        Err(Failure(walk.errors.concat()))
    }

    /// `root` and all that it reaches.
    pub fn reached_from(&self, root: Value<'c>) -> Vec<(Value<'c>, &Node<'c>)> {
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

struct Walk<'c> {
    layout: TargetData,
    nodes: FxHashMap<Value<'c>, Node<'c>>,
    /// The functions whose bodies are being walked.
    callers: FxHashSet<Value<'c>>,
    errors: Vec<String>,
}

impl<'c> Walk<'c> {
    fn refuse(&mut self, at: Value, message: &str) {
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(format!("{}error: {message}\n", at.place()));
        }
    }

    fn visit(&mut self, global: Value<'c>, mentioned_at: Value<'c>) {
        if self.nodes.contains_key(&global) {
            return;
        }
        self.nodes.insert(global, Node::default());
        let node = match global.as_function() {
            Some(function) if checked::is_defined(function) => self.visit_body(function),
            Some(function) => self.visit_declaration(function, mentioned_at),
            None => self.visit_variable(global, mentioned_at),
        };
        self.nodes.insert(global, node);
    }

    fn visit_variable(&mut self, variable: Value<'c>, mentioned_at: Value<'c>) -> Node<'c> {
        let mut uses = Vec::new();
        match variable.initializer() {
            Some(initializer) => initializer.collect_globals(&mut uses),
            None => {
                let name = source_name(&variable.name());
                self.refuse(mentioned_at, &format!("use of undefined variable '{name}'"));
            }
        }
        uses.iter().for_each(|&used| self.visit(used, mentioned_at));
        Node { uses, ..Node::default() }
    }

    fn visit_declaration(&mut self, function: FunctionValue, mentioned_at: Value) -> Node<'c> {
        let symbol = checked::name_of(function);
        if symbol.starts_with("llvm.") {
            if !intrinsics::is_supported(&symbol) {
                self.refuse(mentioned_at, &format!("the intrinsic '{symbol}' is not supported"));
            }
            return Node::default();
        }
        let Some(traits) = builtins::describe(&symbol) else {
            let name = source_name(&symbol);
            self.refuse(mentioned_at, &format!("call to undefined function '{name}'"));
            return Node::default();
        };
        Node {
            observes_groups: traits.observes_groups,
            uses_sub_groups: traits.uses_sub_groups,
            uses_printf: symbol == "printf",
            ..Node::default()
        }
    }

    fn visit_body(&mut self, function: FunctionValue<'c>) -> Node<'c> {
        let mut node = Node::default();
        self.callers.insert(Value::of(function));
        for instruction in checked::instructions(function) {
            self.check(instruction);
            if let Some(allocated) = instruction.allocated_type() {
                let size = self.layout.get_abi_size(&allocated);
                node.private_bytes = node.private_bytes.saturating_add(size);
            }
            if ignored::is_ignored_query(instruction) {
                continue;
            }
            let known = node.uses.len();
            instruction.operands().for_each(|operand| operand.collect_globals(&mut node.uses));
            node.uses[known..].iter().for_each(|&used| self.visit(used, instruction));
        }
        self.callers.remove(&Value::of(function));
        node
    }

    fn check(&mut self, instruction: Value<'c>) {
        let unsupported = match instruction.opcode() {
            Some(LLVMOpcode::LLVMIndirectBr) => "a computed goto",
            Some(LLVMOpcode::LLVMCallBr) => "inline assembly",
            Some(LLVMOpcode::LLVMVAArg) => "a variable argument list",
            Some(LLVMOpcode::LLVMFRem) => "'__builtin_fmod'",
            Some(LLVMOpcode::LLVMAlloca)
                if instruction.operands().any(|n| n.as_integer().is_none()) =>
            {
                "private memory of variable size"
            }
            _ => match instruction.callee() {
                Some((callee, _)) if callee.is_inline_assembly() => "inline assembly",
                Some((callee, expected)) => match callee.as_function() {
                    Some(function) => return self.check_call(instruction, function, expected),
                    None => "a call through a pointer or an alias",
                },
                None => return,
            },
        };
        self.refuse(instruction, &format!("{unsupported} is not supported"));
    }

    fn check_call(&mut self, call: Value, callee: FunctionValue<'c>, expected: FunctionType<'c>) {
        let name = || source_name(&checked::name_of(callee));
        if self.callers.contains(&Value::of(callee)) {
            self.refuse(call, &format!("recursive call to '{}'; OpenCL has no recursion", name()));
        } else if callee.get_type() != expected {
            self.refuse(
                call,
                &format!("'{}' is declared and defined with different types", name()),
            );
        }
    }
}
