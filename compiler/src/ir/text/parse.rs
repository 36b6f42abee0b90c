//! Reads a program from text. Whether it makes sense is for the verifier to say.

use cranelift_codegen::entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{parse_constant, parse_op, parse_type};
use crate::Failure;
use crate::ir::*;

/// The last function is the kernel. The names of blocks start with `b`, and those of values do not.
pub fn parse(text: &str) -> Result<Program, Failure> {
    let mut parser = Parser::default();
    for (number, line) in (1..).zip(text.lines()) {
        let code = line.split(';').next().unwrap_or_default();
        let separates = |letter: char| letter.is_whitespace() || "(),".contains(letter);
        let words: Vec<&str> = code.split(separates).filter(|word| !word.is_empty()).collect();
        let read = parser.line(&words);
        read.map_err(|reason| Failure(format!("line {number}: {reason}: `{}`", code.trim())))?;
    }
    let Parser { data, mut functions, open } = parser;
    let kernel = functions.pop().filter(|_| open.is_none());
    let kernel = kernel.ok_or_else(|| Failure("the text does not end with a function".into()))?;
    let lines = [SourceLine::default()].into_iter().collect();
    Ok(Program { kernel, callees: functions.into_iter().collect(), data, lines })
}

#[derive(Default)]
struct Parser<'t> {
    data: PrimaryMap<Data, DataObject>,
    functions: Vec<Function>,
    open: Option<FunctionParser<'t>>,
}

impl<'t> Parser<'t> {
    fn line(&mut self, words: &[&'t str]) -> Result<(), String> {
        if words == ["}"] {
            self.functions.push(self.open.take().ok_or("no function is open")?.finish()?);
            return Ok(());
        }
        let read = match (words, &mut self.open) {
            ([], _) => Some(()),
            (_, Some(function)) => function.line(words),
            (["function", name, types @ .., "{"], None) => signature(name, types)
                .map(|function| self.open = Some(FunctionParser::new(function))),
            ([_, "=", bytes, "align", align, pointers @ ..], None) => {
                data_object(bytes, align, pointers).map(|object| _ = self.data.push(object))
            }
            _ => None,
        };
        read.ok_or_else(|| "cannot read this".into())
    }
}

fn signature(name: &str, types: &[&str]) -> Option<Function> {
    let (parameters, result) = match types {
        [parameters @ .., "->", result] => (parameters, parse_type(result)?),
        _ => (types, Type::Void),
    };
    let parameters = parameters.iter().map(|word| parse_type(word)).collect::<Option<_>>()?;
    Some(Function::new(name.into(), parameters, result))
}

fn data_object(bytes: &str, align: &str, pointers: &[&str]) -> Option<DataObject> {
    let relocation = |words: &[&str]| {
        let ["pointer", at, to, offset] = words else { return None };
        let to = Data::from_u32(to.parse().ok()?);
        Some(Relocation { at: at.parse().ok()?, to, offset: offset.parse().ok()? })
    };
    let pointers = pointers.chunks(4).map(relocation).collect::<Option<_>>()?;
    Some(DataObject { bytes: hex::decode(bytes).ok()?, align: align.parse().ok()?, pointers })
}

struct FunctionParser<'t> {
    function: Function,
    /// The block that has no terminator yet.
    block: Option<Block>,
    blocks: FxHashMap<&'t str, Block>,
    /// By name, or for a leaf by its text.
    values: FxHashMap<&'t str, Value>,
    /// The names of the blocks and values that have been defined, and not only used.
    defined: FxHashSet<&'t str>,
}

impl<'t> FunctionParser<'t> {
    fn new(function: Function) -> Self {
        let (blocks, values, defined) = Default::default();
        Self { function, block: None, blocks, values, defined }
    }

    fn finish(self) -> Result<Function, String> {
        let mut names = self.blocks.keys().chain(self.values.keys());
        match names.find(|name| !self.defined.contains(*name)) {
            Some(name) => Err(format!("`{name}` is never defined")),
            None if self.block.is_some() => Err("the last block has no terminator".into()),
            None => Ok(self.function),
        }
    }

    fn line(&mut self, words: &[&'t str]) -> Option<()> {
        let Some(block) = self.block else { return self.declaration(words) };
        let (value, ty, op, operands) = match *words {
            [name, ty, "=", op, ref operands @ ..] => {
                (self.define(name.strip_suffix(':')?)?, parse_type(ty)?, op, operands)
            }
            [op, ref operands @ ..] if parse_op(op).is_some() => {
                (self.placeholder(), Type::Void, op, operands)
            }
            _ => return self.terminator(block, words),
        };
        let args = operands.iter().map(|word| self.operand(word)).collect::<Option<_>>()?;
        let (op, location) = (parse_op(op)?, Location::default());
        self.function.values[value] = Inst { op, args, ty, location };
        self.function.blocks[block].body.push(value);
        Some(())
    }

    /// A variable, or the label of a block.
    fn declaration(&mut self, words: &[&'t str]) -> Option<()> {
        match *words {
            [_, "=", ty] => _ = self.function.variables.push(parse_type(ty)?),
            [_, "=", kind, bytes, "align", align] => {
                let kind = match kind {
                    "local" => StorageKind::Local,
                    "private" => StorageKind::Private,
                    _ => StorageKind::Interleaved(kind.strip_prefix("interleaved.")?.parse().ok()?),
                };
                let (bytes, align) = (bytes.parse().ok()?, align.parse().ok()?);
                self.function.storage.push(StorageData { bytes, align, kind });
            }
            [name] => self.label(name.strip_suffix(':')?, &[])?,
            [name, ref params @ .., ":"] => self.label(name, params)?,
            _ => return None,
        }
        Some(())
    }

    fn label(&mut self, name: &'t str, params: &[&'t str]) -> Option<()> {
        let block = self.block_named(name);
        for param in params.chunks(2) {
            let value = self.define(param[0].strip_suffix(':')?)?;
            self.function.values[value].ty = parse_type(param.get(1)?)?;
            self.function.blocks[block].params.push(value);
        }
        self.block = Some(block);
        self.defined.insert(name).then_some(())
    }

    fn terminator(&mut self, block: Block, words: &[&'t str]) -> Option<()> {
        let (kind, mut rest) = (words[0], &words[1..]);
        let (kind, rare) = match kind.split_once(".rare.") {
            Some((kind, edge)) => (kind, Some(edge.parse().ok()?)),
            None => (kind, None),
        };
        let edge_count = ["return", "jump", "branch"].iter().position(|&known| known == kind)?;
        let mut terminator = Terminator { rare, ..Terminator::default() };
        if edge_count != 1
            && let Some(value) = rest.split_off_first()
        {
            terminator.value = Some(self.operand(value)?);
        }
        for &word in rest {
            // Brackets are gone by now, so a block is told by its name.
            if word.starts_with('b') && !word.contains(':') {
                terminator.edges.push(self.block_named(word).into());
            } else {
                terminator.edges.last_mut()?.args.push(self.operand(word)?);
            }
        }
        let is_complete = terminator.edges.len() == edge_count;
        self.function.blocks[block].terminator = terminator;
        self.block = None;
        is_complete.then_some(())
    }

    fn block_named(&mut self, name: &'t str) -> Block {
        let is_first = self.blocks.is_empty();
        let new = || if is_first { ENTRY } else { self.function.blocks.push(BlockData::default()) };
        *self.blocks.entry(name).or_insert_with(new)
    }

    /// A value that its definition fills in.
    fn placeholder(&mut self) -> Value {
        let (args, location) = Default::default();
        self.function.values.push(Inst { op: Op::Phi, args, ty: Type::Void, location })
    }

    fn define(&mut self, name: &'t str) -> Option<Value> {
        self.operand(name).filter(|_| self.defined.insert(name))
    }

    fn operand(&mut self, word: &'t str) -> Option<Value> {
        if let Some(&known) = self.values.get(word) {
            return Some(known);
        }
        let value = match word.split_once(':') {
            None => self.placeholder(),
            Some((leaf, ty)) => {
                let (ty, mut builder) = (parse_type(ty)?, Builder::new(&mut self.function, ENTRY));
                self.defined.insert(word);
                match parse_op(leaf).filter(|op| op.is_leaf()) {
                    Some(op) => builder.push(op, &[], ty),
                    None => builder.constant(ty, parse_constant(leaf, ty)?),
                }
            }
        };
        self.values.insert(word, value);
        Some(value)
    }
}
