//! Writes functions and programs as text.

use std::fmt::{Display, Formatter, Result};

use cranelift_codegen::entity::SecondaryMap;

use super::words;
use crate::ir::graph::Graph;
use crate::ir::*;

/// Comments to print beside values and blocks, such as what an analysis has found.
#[derive(Default)]
pub struct Notes {
    pub values: SecondaryMap<Value, String>,
    pub blocks: SecondaryMap<Block, String>,
}

/// A function with the numbers that its blocks and values have as text.
pub struct Printer<'a> {
    function: &'a Function,
    order: Vec<Block>,
    block_numbers: SecondaryMap<Block, usize>,
    value_numbers: SecondaryMap<Value, Option<usize>>,
    pub notes: Notes,
}

impl<'a> Printer<'a> {
    pub fn new(function: &'a Function) -> Self {
        let order = Graph::of(function).order;
        let (mut block_numbers, mut value_numbers) = (SecondaryMap::new(), SecondaryMap::new());
        order.iter().enumerate().for_each(|(number, &block)| block_numbers[block] = number);
        let blocks = order.iter().map(|&block| &function.blocks[block]);
        let values = blocks.flat_map(|data| data.params.iter().chain(&data.body));
        for (number, &value) in values.filter(|&&v| function[v].ty != Type::Void).enumerate() {
            value_numbers[value] = Some(number);
        }
        Self { function, order, block_numbers, value_numbers, notes: Notes::default() }
    }

    /// Notes the source line of each instruction. The function is one of `program`'s.
    pub fn with_lines(function: &'a Function, program: &Program) -> Self {
        let mut printer = Self::new(function);
        for value in function.instructions() {
            if let SourceLine { line: line @ 1.., .. } = program.lines[function[value].location] {
                printer.notes.values[value] = format!("line {line}");
            }
        }
        printer
    }

    pub fn block(&self, block: Block) -> String {
        format!("b{}", self.block_numbers[block])
    }

    /// A value as an operand.
    pub fn value(&self, value: Value) -> String {
        let Inst { op, ty, .. } = self.function[value];
        match (op, self.value_numbers[value]) {
            (Op::Const(bits), _) => format!("{}:{ty}", words::constant(bits, ty)),
            _ if op.is_leaf() => format!("{op}:{ty}"),
            (_, Some(number)) => format!("v{number}"),
            (_, None) => "undefined".into(),
        }
    }

    pub fn instruction(&self, value: Value) -> String {
        let Inst { op, args, ty, .. } = &self.function[value];
        let operation = format!("{op} {}", self.list(args)).trim_end().to_owned();
        match ty {
            Type::Void => operation,
            _ => format!("{}: {ty} = {operation}", self.value(value)),
        }
    }

    pub fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn label(&self, block: Block) -> String {
        let typed = |&param: &Value| format!("{}: {}", self.value(param), self.function[param].ty);
        let params: Vec<String> = self.function.blocks[block].params.iter().map(typed).collect();
        format!("{}{}:", self.block(block), in_brackets(&params.join(", ")))
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let edge = |edge: &Edge| self.block(edge.to) + &in_brackets(&self.list(&edge.args));
        let value = terminator.value.map(|value| self.value(value));
        let operands: Vec<String> =
            value.into_iter().chain(terminator.edges.iter().map(edge)).collect();
        let name = ["return", "jump", "branch"][terminator.edges.len().min(2)];
        let rare = terminator.rare.map(|edge| format!(".rare.{edge}")).unwrap_or_default();
        format!("{name}{rare} {}", operands.join(", ")).trim_end().to_owned()
    }
}

fn in_brackets(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("({text})") }
}

fn write_line(out: &mut Formatter, text: &str, note: &str) -> Result {
    if note.is_empty() { writeln!(out, "{text}") } else { writeln!(out, "{text:59} ; {note}") }
}

impl Display for Printer<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let Function { name, parameters, result, storage, variables, blocks, .. } = self.function;
        let name =
            name.replace(|letter: char| letter.is_whitespace() || "(),;".contains(letter), "_");
        let parameters: Vec<String> = parameters.iter().map(Type::to_string).collect();
        let result = if *result == Type::Void { String::new() } else { format!(" -> {result}") };
        writeln!(out, "function {name}({}){result} {{", parameters.join(", "))?;
        for (storage, &StorageData { bytes, align, kind }) in storage {
            let kind = match kind {
                StorageKind::Local => "local".into(),
                StorageKind::Private => "private".into(),
                StorageKind::Interleaved(element) => format!("interleaved.{element}"),
            };
            writeln!(out, "    {storage} = {kind} {bytes} align {align}")?;
        }
        for (variable, ty) in variables {
            writeln!(out, "    {variable} = {ty}")?;
        }
        for &block in &self.order {
            write_line(out, &self.label(block), &self.notes.blocks[block])?;
            for &param in blocks[block].params.iter().filter(|&&p| !self.notes.values[p].is_empty())
            {
                writeln!(out, "    ; {}: {}", self.value(param), self.notes.values[param])?;
            }
            for &value in &blocks[block].body {
                let text = format!("    {}", self.instruction(value));
                write_line(out, &text, &self.notes.values[value])?;
            }
            writeln!(out, "    {}", self.terminator(&blocks[block].terminator))?;
        }
        writeln!(out, "}}")
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> Result {
        Printer::new(self).fmt(out)
    }
}

/// Data, then the callees in order, then the kernel.
impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> Result {
        for (data, object) in &self.data {
            write!(out, "{data} = {} align {}", hex::encode(&object.bytes), object.align)?;
            for Relocation { at, to, offset } in &object.pointers {
                write!(out, " pointer({at}, {}, {offset})", to.as_u32())?;
            }
            writeln!(out)?;
        }
        self.functions().try_for_each(|function| Printer::with_lines(function, self).fmt(out))
    }
}
