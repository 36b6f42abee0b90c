//! From bytes to instructions whose operands fit the grammar.

use std::fmt;

use ferrocl_abi::spirv::NEWEST_MINOR_VERSION;
use rspirv::binary::{Assemble, Consumer, Disassemble, ParseAction, parse_words};
use rspirv::dr::{self, Operand};
use rspirv::spirv::{MAGIC_NUMBER, Op};

use super::Result;

pub type Id = u32;

const HEADER_WORDS: usize = 5;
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

    /// The operands after the result type and the result.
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

/// An instruction that is not decoded yet.
#[derive(Clone, Copy)]
pub struct Encoded<'w> {
    offset: usize,
    opcode: u32,
    /// All words after the first.
    pub operands: &'w [u32],
}

impl Encoded<'_> {
    pub fn op(self) -> Option<Op> {
        Op::from_u32(self.opcode)
    }

    fn malformed(self, reason: &str) -> String {
        let name = self.op().map_or(format!("opcode {}", self.opcode), |op| format!("Op{op:?}"));
        format!("at word {}, {name} is malformed: {reason}", self.offset)
    }
}

/// The text of a literal string that starts at the first of `words`.
pub fn text_of(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}

/// Cuts a module into instructions. rspirv would trust their word counts.
pub fn split(words: &[u32]) -> Result<Vec<Encoded<'_>>> {
    let (mut instructions, mut offset) = (Vec::new(), HEADER_WORDS);
    while let Some(&first) = words.get(offset) {
        let (count, head) =
            (first as usize >> 16, Encoded { offset, opcode: first & 0xffff, operands: &[] });
        let operands = words.get(offset + 1..offset + count);
        let operands =
            operands.ok_or_else(|| head.malformed(&format!("it cannot be {count} words long")))?;
        instructions.push(Encoded { operands, ..head });
        offset += count;
    }
    Ok(instructions)
}

pub fn parse(words: &[u32], encoded: &[Encoded]) -> Result<Vec<Instruction>> {
    let mut prepared = words[..HEADER_WORDS].to_vec();
    // Each instruction for rspirv, with the operands that later instructions add to it.
    let mut kept: Vec<(Encoded, Vec<u32>)> = Vec::new();
    for &instruction in encoded {
        match instruction.op() {
            Some(Op::Source | Op::SourceContinued) => {}
            Some(
                Op::TypeStructContinuedINTEL
                | Op::ConstantCompositeContinuedINTEL
                | Op::SpecConstantCompositeContinuedINTEL
                | Op::CompositeConstructContinuedINTEL,
            ) => {
                let earlier =
                    kept.last_mut().ok_or_else(|| instruction.malformed("it continues nothing"))?;
                earlier.1.extend(instruction.operands);
            }
            _ => {
                prepare(instruction, &mut prepared)?;
                kept.push((instruction, Vec::new()));
            }
        }
    }
    let mut collector = Collector(Vec::new());
    if let Err(error) = parse_words(&prepared, &mut collector) {
        let (culprit, reason) = (kept.get(collector.0.len()), error.to_string());
        return Err(culprit.map_or(reason.clone(), |(culprit, _)| culprit.malformed(&reason)));
    }
    let bound = words[3];
    let parsed = collector.0.into_iter().zip(kept).enumerate();
    parsed
        .map(|(index, (mut parsed, (encoded, continued)))| match parsed.result_id {
            Some(id) if id == 0 || id >= bound => {
                Err(encoded.malformed(&format!("its id, {id}, is not in 1..{bound}")))
            }
            _ => {
                parsed.operands.extend(continued.into_iter().map(Operand::IdRef));
                Ok(Instruction { index, offset: encoded.offset, parsed })
            }
        })
        .collect()
}

/// The words of a module of a supported version, in the byte order of the CPU.
pub fn words(binary: &[u8]) -> Result<Vec<u32>> {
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

/// Appends `instruction` to `words` in a form that rspirv reads.
///
/// rspirv cannot read every `OpSpecConstantOp`, so that becomes its operation, outside any function.
/// Nor does it read strings that are not UTF-8, as the names and text of source files can be.
fn prepare(instruction: Encoded, words: &mut Vec<u32>) -> Result<()> {
    let mut append = |opcode: u32, head: &[u32], rest: &[u32]| {
        words.push(((1 + head.len() + rest.len()) as u32) << 16 | opcode);
        words.extend(head.iter().chain(rest));
    };
    let string_start = match instruction.op() {
        Some(Op::ModuleProcessed | Op::SourceExtension) => Some(0),
        Some(Op::String | Op::Name) => Some(1),
        Some(Op::MemberName) => Some(2),
        _ => None,
    };
    let string = string_start.and_then(|start| instruction.operands.split_at_checked(start));
    match (instruction.op(), instruction.operands, string) {
        (Some(Op::SpecConstantOp), &[result_type, result, opcode, ref operands @ ..], _)
            if Op::from_u32(opcode).is_some_and(super::folding::is_operation) =>
        {
            append(opcode, &[result_type, result], operands);
        }
        (Some(Op::SpecConstantOp), ..) => {
            return Err(instruction.malformed("it names no operation on constants"));
        }
        (_, _, Some((head, string))) if text_of(string).contains(char::REPLACEMENT_CHARACTER) => {
            let to_ascii =
                |word: &u32| word.to_le_bytes().map(|it| if it.is_ascii() { it } else { b'?' });
            let ascii: Vec<_> = string.iter().map(to_ascii).map(u32::from_le_bytes).collect();
            append(instruction.opcode, head, &ascii);
        }
        (_, operands, _) => append(instruction.opcode, &[], operands),
    }
    Ok(())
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
