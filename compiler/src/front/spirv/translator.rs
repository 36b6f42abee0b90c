//! The state of a translation, the writing of text, and which file handles which instruction.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};
use std::rc::Rc;

use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::Annotations;
use super::functions::{Body, Function};
use super::parse::{Id, Instruction};
use super::types::{Scalar, Type};
use super::{Result, folding};
use crate::front::{DATA_LAYOUT, TRIPLE};

/// The most text that a module may become. Constants that nest can describe far more than their size.
const MAX_TEXT_BYTES: usize = 256 << 20;
/// These precede an instruction's index, in the comment of a line and in the name of a value.
const LINE_MARK: &str = "; #";
const NAME_MARK: &str = "%i.";

/// A value of the module, which displays as an LLVM operand with its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub text: Rc<str>,
    pub known: Known,
}

#[derive(Clone)]
pub enum Known {
    Nothing,
    /// A scalar's bits, zero-extended.
    Bits(u64),
    Members(Rc<[Value]>),
}

impl Value {
    pub fn new(ty: Type, text: impl Into<Rc<str>>) -> Self {
        Self { ty, text: text.into(), known: Known::Nothing }
    }

    pub fn is_constant(&self) -> bool {
        !self.text.starts_with('%')
    }

    pub fn bits(&self) -> Option<u64> {
        if let Known::Bits(bits) = self.known { Some(bits) } else { None }
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.text)
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Any text as a string or a name of LLVM's.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        let _ = match byte {
            b'_' | b'.' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => quoted.write_char(byte.into()),
            _ => write!(quoted, "\\{byte:02X}"),
        };
    }
    quoted + "\""
}

/// The index of the instruction that a message of LLVM's is about.
pub fn culprit(message: &str) -> Option<usize> {
    let quoted_lines = message.split_once('\n')?.1;
    let last_marked = quoted_lines.lines().rfind(|line| line.contains(NAME_MARK));
    let (_, rest) =
        quoted_lines.split_once(LINE_MARK).or_else(|| last_marked?.split_once(NAME_MARK))?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[derive(Default)]
pub struct Translator<'m> {
    pub instructions: &'m [Instruction],
    pub specialized: FxHashMap<u32, &'m [u8]>,
    pub annotations: Annotations<'m>,
    pub types: FxHashMap<Id, Type>,
    pub pointees: FxHashMap<Id, Type>,
    pub values: FxHashMap<Id, Value>,
    pub functions: FxHashMap<Id, Rc<Function>>,
    /// The function being translated.
    pub body: Option<Body>,
    /// Computes the specialization constants that LLVM cannot write as constants. Every function
    /// starts with it.
    pub prologue: String,
    /// The declarations and definitions of what the text calls, by symbol.
    pub support: BTreeMap<String, String>,
    results: FxHashSet<Id>,
    text: String,
    written: usize,
    current: usize,
    names_taken: usize,
}

impl<'m> Translator<'m> {
    pub fn new(instructions: &'m [Instruction], specialized: &[(u32, &'m [u8])]) -> Self {
        Self {
            instructions,
            specialized: specialized.iter().copied().collect(),
            text: format!("target datalayout = \"{DATA_LAYOUT}\"\ntarget triple = \"{TRIPLE}\"\n"),
            ..Self::default()
        }
    }

    pub fn translate(&mut self, it: &'m Instruction) -> Result<()> {
        self.stand_at(it);
        if it.has_result() && !self.results.insert(it.result()?) {
            return Err("its id is already defined".into());
        }
        if self.annotate(it)? || self.control_flow(it)? {
            return Ok(());
        }
        if it.name().starts_with("Type") {
            return self.declare_type(it);
        }
        let value = match it.op() {
            Op::Variable => self.variable(it)?,
            Op::Undef => Value::new(self.result_type(it)?, "undef"),
            _ if it.name().contains("Constant") => self.constant(it)?,
            op if self.body.is_none() && !folding::is_operation(op) => {
                return Err("it is not supported outside a function".into());
            }
            _ if self.body.as_ref().is_some_and(|body| body.block.is_none()) => {
                return Err("it stands outside any block".into());
            }
            _ => self.operation(it)?,
        };
        if it.has_result() {
            let expected = self.type_of(it.result_type()?)?;
            if value.ty != expected && value.ty.to_string() != expected.to_string() {
                return Err(format!("it gives {}, but its result type is {expected}", value.ty));
            }
            self.spend(value.text.len())?;
            self.values.insert(it.result()?, Value { ty: expected, ..value });
        }
        Ok(())
    }

    fn operation(&mut self, it: &Instruction) -> Result<Value> {
        let handlers = [
            Self::fold,
            Self::memory,
            Self::arithmetic,
            Self::conversion,
            Self::composite,
            Self::extended,
            Self::function_call,
            Self::atomic,
            Self::pipe,
            Self::enqueue,
            Self::group,
            Self::image,
            Self::intel,
        ];
        for handler in handlers {
            if let Some(value) = handler(self, it)? {
                return Ok(value);
            }
        }
        Err("this instruction is not supported".into())
    }

    pub fn finish(
        mut self,
        uniform_groups: bool,
    ) -> std::result::Result<String, (Option<&'m Instruction>, String)> {
        if self.body.is_some() {
            return Err((self.instructions.last(), "the module ends inside a function".into()));
        }
        self.annotations.check_completeness().map_err(|reason| (None, reason))?;
        let mut initializers = Vec::new();
        for entry in self.annotations.entry_points.clone() {
            self.stand_at(entry);
            let written = match self.initializer(entry) {
                Ok(None) if self.is_block(entry) => Ok(()),
                Ok(None) => self.write_kernel(entry, uniform_groups),
                other => other.map(|symbol| initializers.extend(symbol)),
            };
            written.map_err(|reason| (Some(entry), reason))?;
        }
        self.list_initializers(&initializers).map_err(|reason| (None, reason))?;
        // A module may itself import a builtin.
        for function in self.functions.values() {
            self.support.remove(&function.symbol);
        }
        self.text.extend(self.support.into_values());
        Ok(self.text)
    }

    pub fn stand_at(&mut self, it: &Instruction) {
        self.current = it.index;
    }

    pub fn type_of(&self, id: Id) -> Result<Type> {
        self.types.get(&id).cloned().ok_or_else(|| format!("%{id} is not a type"))
    }

    pub fn result_type(&self, it: &Instruction) -> Result<Type> {
        let ty = self.type_of(it.result_type()?)?;
        if ty.is_sized() { Ok(ty) } else { Err("its result type has no size".into()) }
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        match self.values.get(&id).cloned() {
            Some(value) if value.ty.is_sized() => self.prepare_builtin_variable(id).map(|()| value),
            _ => Err(format!("%{id} is not a value that is defined before it")),
        }
    }

    pub fn operand(&mut self, it: &Instruction, index: usize) -> Result<Value> {
        self.value(it.word(index)?)
    }

    pub fn operands<const N: usize>(
        &mut self,
        it: &Instruction,
        first: usize,
    ) -> Result<[Value; N]> {
        let values: Result<Vec<_>> =
            (first..first + N).map(|index| self.operand(it, index)).collect();
        values?.try_into().map_err(|_| "it has too few operands".into())
    }

    pub fn operands_from(&mut self, it: &Instruction, first: usize) -> Result<Vec<Value>> {
        (first..it.operands().len()).map(|index| self.operand(it, index)).collect()
    }

    pub fn number(&self, id: Id) -> Result<u64> {
        let integer = self.values.get(&id).filter(|v| matches!(v.ty, Type::Scalar(Scalar::Int(_))));
        integer.and_then(Value::bits).ok_or_else(|| format!("%{id} is not an integer constant"))
    }

    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.written += bytes;
        if self.written > MAX_TEXT_BYTES {
            return Err(format!("the module expands to more than {} MiB", MAX_TEXT_BYTES >> 20));
        }
        Ok(())
    }

    /// A line that says which instruction it came from.
    pub fn marked(&mut self, line: impl Display) -> Result<String> {
        let line = format!("{line} {LINE_MARK}{}\n", self.current);
        self.spend(line.len())?;
        Ok(line)
    }

    /// Writes a line at module scope.
    pub fn declare(&mut self, line: impl Display) -> Result<()> {
        let line = self.marked(line)?;
        self.text += &line;
        Ok(())
    }

    pub fn append_function(&mut self, text: &str) {
        self.text += text;
    }

    pub fn fresh_name(&mut self) -> String {
        self.names_taken += 1;
        format!("{NAME_MARK}{}.{}", self.current, self.names_taken)
    }

    /// Writes an instruction that has no result.
    pub fn run(&mut self, instruction: impl Display) -> Result<Value> {
        let location = self.body.as_ref().map(|body| body.location.clone()).unwrap_or_default();
        let line = self.marked(format_args!("{instruction}{location}"))?;
        match &mut self.body {
            Some(body) => body.lines.push(line),
            None => self.prologue += &line,
        }
        Ok(Value::new(Type::Void, ""))
    }

    /// Writes an instruction whose result has the type `ty`.
    pub fn compute(&mut self, ty: &Type, instruction: impl Display) -> Result<Value> {
        if *ty == Type::Void {
            return self.run(instruction);
        }
        let name = self.fresh_name();
        self.run(format_args!("{name} = {instruction}"))?;
        Ok(Value::new(ty.clone(), name))
    }

    pub fn binary(&mut self, operator: &str, a: &Value, b: &Value) -> Result<Value> {
        same_type(a, b)?;
        self.compute(&a.ty, format_args!("{operator} {a}, {}", b.text))
    }

    pub fn compare(&mut self, predicate: &str, a: &Value, b: &Value) -> Result<Value> {
        same_type(a, b)?;
        self.compute(&a.ty.with(Scalar::Bool), format_args!("{predicate} {a}, {}", b.text))
    }

    pub fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Result<Value> {
        self.compute(&yes.ty, format_args!("select {condition}, {yes}, {no}"))
    }
}

fn same_type(a: &Value, b: &Value) -> Result<()> {
    let are_pointers = matches!((&a.ty, &b.ty), (Type::Pointer { .. }, Type::Pointer { .. }));
    if a.ty == b.ty || are_pointers {
        Ok(())
    } else {
        Err(format!("it mixes {} and {}", a.ty, b.ty))
    }
}
