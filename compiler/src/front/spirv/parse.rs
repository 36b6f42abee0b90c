//! From bytes to instructions whose operands fit the grammar.

use std::fmt;

use rspirv::binary::{Assemble, Consumer, Disassemble, ParseAction, parse_words};
use rspirv::dr::{self, Operand};
use rspirv::spirv::{MAGIC_NUMBER, Op};

use super::Result;

pub type Id = u32;

const HEADER_WORDS: usize = 5;
const NEWEST_MINOR_VERSION: u8 = 4;
/// How much of an instruction a message quotes.
const QUOTED_CHARACTERS: usize = 160;

pub struct Instruction {
    pub index: usize,
    /// In words, from the start of the module.
    offset: usize,
    parsed: dr::Instruction,
}

impl Instruction {
    pub fn op(&self) -> Op {
        self.parsed.class.opcode
    }

    pub fn name(&self) -> &'static str {
        self.parsed.class.opname
    }

    pub fn has_result(&self) -> bool {
        self.parsed.result_id.is_some()
    }

    pub fn result(&self) -> Result<Id> {
        self.parsed.result_id.ok_or_else(|| "it has no result".into())
    }

    pub fn result_type(&self) -> Result<Id> {
        self.parsed.result_type.ok_or_else(|| "it has no result type".into())
    }

    /// Those after the result type and the result.
    pub fn operands(&self) -> &[Operand] {
        &self.parsed.operands
    }

    /// An id, a literal or an enumerant.
    pub fn word(&self, index: usize) -> Result<u32> {
        self.literal(index).map(|value| value as u32)
    }

    pub fn words_from(&self, first: usize) -> Result<Vec<u32>> {
        (first..self.operands().len()).map(|index| self.word(index)).collect()
    }

    pub fn literal(&self, index: usize) -> Result<u64> {
        Ok(match self.operands().get(index).ok_or("it has too few operands")? {
            Operand::IdRef(word) | Operand::LiteralBit32(word) => (*word).into(),
            Operand::LiteralBit64(wide) => *wide,
            other => other.assemble().first().copied().unwrap_or_default().into(),
        })
    }

    pub fn string(&self, index: usize) -> Result<&str> {
        match self.operands().get(index) {
            Some(Operand::LiteralString(text)) => Ok(text),
            _ => Err("it lacks a string".into()),
        }
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = self.parsed.disassemble();
        let words: Vec<_> = text.split_whitespace().collect();
        write!(out, "at word {}, '{:.QUOTED_CHARACTERS$}'", self.offset, words.join(" "))
    }
}

pub fn parse(binary: &[u8]) -> Result<Vec<Instruction>> {
    let words = words(binary)?;
    let (prepared, offsets) = prepare(&words)?;
    let mut collector = Collector(Vec::new());
    if let Err(error) = parse_words(&prepared, &mut collector) {
        let offset = offsets.get(collector.0.len()).copied().unwrap_or_default();
        return Err(malformed(&words, offset, &error.to_string()));
    }
    let bound = words[3];
    let parsed = collector.0.into_iter().zip(offsets).enumerate();
    parsed
        .map(|(index, (parsed, offset))| match parsed.result_id {
            Some(id) if id == 0 || id >= bound => {
                Err(malformed(&words, offset, &format!("its id, {id}, is not in 1..{bound}")))
            }
            _ => Ok(Instruction { index, offset, parsed }),
        })
        .collect()
}

fn words(binary: &[u8]) -> Result<Vec<u32>> {
    let (chunks, rest) = binary.as_chunks();
    if !rest.is_empty() || chunks.len() < HEADER_WORDS {
        return Err(format!("{} bytes are not a header and whole words", binary.len()));
    }
    let swapped = u32::from_be_bytes(chunks[0]) == MAGIC_NUMBER;
    let read = if swapped { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<_> = chunks.iter().copied().map(read).collect();
    if words[0] != MAGIC_NUMBER {
        return Err("the module does not start with the magic number".into());
    }
    match words[1].to_be_bytes() {
        [0, 1, ..=NEWEST_MINOR_VERSION, 0] => Ok(words),
        [_, major, minor, _] => Err(format!(
            "version {major}.{minor} is not supported; the newest is 1.{NEWEST_MINOR_VERSION}"
        )),
    }
}

fn malformed(words: &[u32], offset: usize, reason: &str) -> String {
    let opcode = words[offset] & 0xffff;
    let name = Op::from_u32(opcode).map_or(format!("opcode {opcode}"), |op| format!("Op{op:?}"));
    format!("at word {offset}, {name} is malformed: {reason}")
}

/// Gives the words for rspirv, and where each of their instructions stood.
///
/// rspirv trusts word counts, and cannot read every `OpSpecConstantOp`, nor source text that is
/// not UTF-8. So counts are checked here, such an operation becomes a plain instruction outside
/// any function, and source text is left out.
fn prepare(words: &[u32]) -> Result<(Vec<u32>, Vec<usize>)> {
    let (mut prepared, mut offsets) = (words[..HEADER_WORDS].to_vec(), Vec::new());
    let mut next = HEADER_WORDS;
    while let Some(&first) = words.get(next) {
        let (offset, count) = (next, first as usize >> 16);
        let Some(instruction) = words.get(offset..offset + count).filter(|_| count > 0) else {
            return Err(malformed(words, offset, &format!("it cannot be {count} words long")));
        };
        next += count;
        match (Op::from_u32(first & 0xffff), instruction) {
            (Some(Op::Source | Op::SourceContinued), _) => continue,
            (Some(Op::SpecConstantOp), &[_, result_type, result, opcode, ref operands @ ..])
                if Op::from_u32(opcode).is_some_and(super::constants::is_operation) =>
            {
                prepared.extend([(count as u32 - 1) << 16 | opcode, result_type, result]);
                prepared.extend(operands);
            }
            (Some(Op::SpecConstantOp), _) => {
                return Err(malformed(words, offset, "it names no operation on constants"));
            }
            _ => prepared.extend(instruction),
        }
        offsets.push(offset);
    }
    Ok((prepared, offsets))
}

struct Collector(Vec<dr::Instruction>);

impl Consumer for Collector {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: dr::Instruction) -> ParseAction {
        self.0.push(instruction);
        ParseAction::Continue
    }
}
