//! Pipes. Their instructions have the operands of the functions that Clang calls, in that order.

use rspirv::spirv::{Op, Scope};

use super::Result;
use super::parse::Instruction;
use super::translator::{Translator, Value};
use super::types::{BOOL, GENERIC_POINTER, INT, Scalar, Type};

impl Translator<'_> {
    pub fn pipe(&mut self, it: &Instruction) -> Result<Option<Value>> {
        const READER: Type = Type::Pipe { writes: false };
        const WRITER: Type = Type::Pipe { writes: true };
        const ID: Type = Type::Reservation;
        let (name, result, parameters): (_, _, &[Type]) = match it.op() {
            Op::IsValidReserveId => {
                let id = self.operand(it, 0)?;
                return self.call(&BOOL, "is_valid_reserve_id", &[id.unsigned()]).map(Some);
            }
            Op::ReadPipe => ("read_pipe_2", INT, &[READER, GENERIC_POINTER]),
            Op::WritePipe => ("write_pipe_2", INT, &[WRITER, GENERIC_POINTER]),
            Op::ReservedReadPipe => ("read_pipe_4", INT, &[READER, ID, INT, GENERIC_POINTER]),
            Op::ReservedWritePipe => ("write_pipe_4", INT, &[WRITER, ID, INT, GENERIC_POINTER]),
            Op::ReserveReadPipePackets | Op::GroupReserveReadPipePackets => {
                ("reserve_read_pipe", ID, &[READER, INT])
            }
            Op::ReserveWritePipePackets | Op::GroupReserveWritePipePackets => {
                ("reserve_write_pipe", ID, &[WRITER, INT])
            }
            Op::CommitReadPipe | Op::GroupCommitReadPipe => {
                ("commit_read_pipe", Type::Void, &[READER, ID])
            }
            Op::CommitWritePipe | Op::GroupCommitWritePipe => {
                ("commit_write_pipe", Type::Void, &[WRITER, ID])
            }
            Op::GetNumPipePackets | Op::GetMaxPipePackets => {
                let query = if it.op() == Op::GetNumPipePackets { "num" } else { "max" };
                let pipe = if self.operand(it, 0)?.ty == WRITER { WRITER } else { READER };
                let operands = self.operands_as(it, 0, &[pipe, INT, INT])?;
                let symbol = format!("__get_pipe_{query}_packets_ro");
                return self.call_symbol(&INT, &symbol, &Vec::from_iter(&operands)).map(Some);
            }
            _ => return Ok(None),
        };
        let (scope, first) = match it.name().starts_with("Group").then(|| self.scope(it, 0)) {
            None => ("", 0),
            Some(Ok(Scope::Workgroup)) => ("work_group_", 1),
            Some(Ok(Scope::Subgroup)) => ("sub_group_", 1),
            Some(_) => return Err("its scope is not supported".into()),
        };
        // The size and the alignment of a packet come last.
        let operands = self.operands_as(it, first, &[parameters, &[INT, INT]].concat())?;
        let symbol = format!("__{scope}{name}");
        self.call_symbol(&result, &symbol, &Vec::from_iter(&operands)).map(Some)
    }

    /// The operands from `first` on, as `types`. Integers and pointers are converted.
    pub fn operands_as(
        &mut self,
        it: &Instruction,
        first: usize,
        types: &[Type],
    ) -> Result<Vec<Value>> {
        let convert = |(index, ty): (usize, &Type)| {
            let value = self.operand(it, index)?;
            match (&value.ty, ty) {
                (given, _) if given == ty => Ok(value),
                (Type::Scalar(Scalar::Int(_)), Type::Scalar(Scalar::Int(_))) => {
                    self.resize(&value, ty, "zext")
                }
                (Type::Pointer { .. }, Type::Pointer { .. }) => self.reinterpret(&value, ty),
                _ => Err(format!("%{} has a type that it cannot take", it.word(index)?)),
            }
        };
        (first..).zip(types).map(convert).collect()
    }
}
