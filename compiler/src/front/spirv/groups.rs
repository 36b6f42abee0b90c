//! What work-groups and sub-groups do together, and the kernel clock.

use rspirv::spirv::{GroupOperation, Op, Scope};

use super::calls::Sign;
use super::parse::Instruction;
use super::translator::{Translator, Value};
use super::types::{BOOL, INT, LONG, Scalar, Type};
use super::{Result, constants};

/// The operation of a reduction or a scan, from the end of its instruction's name.
fn fold_name(instruction: &str) -> Option<(&'static str, Sign)> {
    let operation = instruction.strip_prefix("Group")?.trim_start_matches("NonUniform");
    let name = match operation.trim_end_matches("KHR") {
        "IAdd" | "FAdd" => "add",
        "IMul" | "FMul" => "mul",
        "SMin" | "UMin" | "FMin" => "min",
        "SMax" | "UMax" | "FMax" => "max",
        "BitwiseAnd" => "and",
        "BitwiseOr" => "or",
        "BitwiseXor" => "xor",
        "LogicalAnd" => "logical_and",
        "LogicalOr" => "logical_or",
        "LogicalXor" => "logical_xor",
        _ => return None,
    };
    Some((name, if operation.starts_with('U') { Sign::Unsigned } else { Sign::Signed }))
}

impl Translator<'_> {
    pub fn group(&mut self, it: &Instruction) -> Result<Option<Value>> {
        if it.op() == Op::ReadClockKHR {
            return self.read_clock(it).map(Some);
        }
        if !it.name().starts_with("Group") {
            return Ok(None);
        }
        let group = match self.scope(it, 0)? {
            Scope::Subgroup => "sub_group",
            Scope::Workgroup if !it.name().contains("NonUniform") => "work_group",
            _ => return Err("its scope is not supported".into()),
        };
        if let Some((operation, sign)) = fold_name(it.name()) {
            return self.group_fold(it, group, operation, sign).map(Some);
        }
        let name = match it.op() {
            Op::GroupAsyncCopy => return self.async_copy(it).map(Some),
            // Copies are complete when they return, so all that is left is to meet.
            Op::GroupWaitEvents => {
                return self
                    .call(&Type::Void, "barrier", &[constants::int(3).unsigned()])
                    .map(Some);
            }
            Op::GroupBroadcast if group == "work_group" => return self.broadcast(it).map(Some),
            Op::GroupNonUniformBallotBitCount => return self.count_ballot(it).map(Some),
            Op::GroupNonUniformAllEqual => return self.all_equal(it).map(Some),
            Op::GroupAll => "all",
            Op::GroupAny => "any",
            Op::GroupNonUniformElect => "elect",
            Op::GroupNonUniformAll => "non_uniform_all",
            Op::GroupNonUniformAny => "non_uniform_any",
            Op::GroupNonUniformBallot => "ballot",
            Op::GroupNonUniformInverseBallot => "inverse_ballot",
            Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
            Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
            Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
            _ => return self.exchange(it),
        };
        let mut operands = self.operands_from(it, 1)?;
        let sign = if operands.first().is_some_and(|first| first.ty == BOOL) {
            Sign::Signed
        } else {
            Sign::Unsigned
        };
        for scalar in operands.iter_mut().filter(|operand| operand.ty.lanes() == 1) {
            *scalar = self.resize(scalar, &INT, "zext")?;
        }
        let arguments: Vec<_> = operands.iter().map(|operand| operand.with_sign(sign)).collect();
        let result = self.result_type(it)?;
        let answer =
            self.call(&result.with(Scalar::Int(32)), &format!("{group}_{name}"), &arguments)?;
        self.narrow(&answer, &result).map(Some)
    }

    /// Converts a builtin's result to `ty`. Builtins take and return an `int` for a Boolean.
    fn narrow(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        if *ty == BOOL { self.is_nonzero(value) } else { self.resize(value, ty, "zext") }
    }

    /// Calls a builtin on each element of `value`, followed by `rest`.
    fn each_element(
        &mut self,
        name: &str,
        value: &Value,
        sign: Sign,
        rest: &[Value],
    ) -> Result<Value> {
        let mut results = Vec::new();
        for element in self.elements(value)? {
            let wide = if element.ty == BOOL {
                self.cast("zext", &element, &INT)?
            } else {
                element.clone()
            };
            let mut arguments = vec![wide.with_sign(sign)];
            arguments.extend(rest.iter().map(|more| {
                let is_distance = name.ends_with("rotate") && std::ptr::eq(more, &rest[0]);
                if is_distance { more.signed() } else { more.unsigned() }
            }));
            let result = self.call(&wide.ty, name, &arguments)?;
            results.push(self.narrow(&result, &element.ty)?);
        }
        self.construct(&value.ty, results)
    }

    fn ints_from(&mut self, it: &Instruction, first: usize) -> Result<Vec<Value>> {
        self.operands_from(it, first)?
            .iter()
            .map(|value| self.resize(value, &INT, "zext"))
            .collect()
    }

    fn group_fold(
        &mut self,
        it: &Instruction,
        group: &str,
        operation: &str,
        sign: Sign,
    ) -> Result<Value> {
        let uniformity = if it.name().contains("NonUniform") { "non_uniform_" } else { "" };
        let kind = match GroupOperation::from_u32(it.word(1)?) {
            Some(GroupOperation::Reduce) => format!("{uniformity}reduce"),
            Some(GroupOperation::InclusiveScan) => format!("{uniformity}scan_inclusive"),
            Some(GroupOperation::ExclusiveScan) => format!("{uniformity}scan_exclusive"),
            Some(GroupOperation::ClusteredReduce) => "clustered_reduce".into(),
            _ => return Err("its group operation is not supported".into()),
        };
        let (value, cluster) = (self.operand(it, 2)?, self.ints_from(it, 3)?);
        self.each_element(&format!("{group}_{kind}_{operation}"), &value, sign, &cluster)
    }

    /// Translates the instructions that give a lane the value of another.
    fn exchange(&mut self, it: &Instruction) -> Result<Option<Value>> {
        let name = match it.op() {
            Op::GroupBroadcast => "sub_group_broadcast",
            Op::GroupNonUniformBroadcast => "sub_group_non_uniform_broadcast",
            Op::GroupNonUniformBroadcastFirst => "sub_group_broadcast_first",
            Op::GroupNonUniformShuffle => "sub_group_shuffle",
            Op::GroupNonUniformShuffleXor => "sub_group_shuffle_xor",
            Op::GroupNonUniformShuffleUp => "sub_group_shuffle_up",
            Op::GroupNonUniformShuffleDown => "sub_group_shuffle_down",
            Op::GroupNonUniformRotateKHR if it.operands().len() > 3 => "sub_group_clustered_rotate",
            Op::GroupNonUniformRotateKHR => "sub_group_rotate",
            _ => return Ok(None),
        };
        let (value, rest) = (self.operand(it, 1)?, self.ints_from(it, 2)?);
        self.each_element(name, &value, Sign::Signed, &rest).map(Some)
    }

    fn broadcast(&mut self, it: &Instruction) -> Result<Value> {
        let [value, id] = self.operands(it, 1)?;
        let id = self.resize(&id, &id.ty.with(Scalar::Int(64)), "zext")?;
        let coordinates = self.elements(&id)?;
        self.each_element("work_group_broadcast", &value, Sign::Signed, &coordinates)
    }

    fn all_equal(&mut self, it: &Instruction) -> Result<Value> {
        let value = self.operand(it, 1)?;
        let mut all = constants::filled(&BOOL, 1)?;
        for mut element in self.elements(&value)? {
            if element.ty == BOOL {
                element = self.cast("zext", &element, &INT)?;
            }
            let equal = self.call(&INT, "sub_group_non_uniform_all_equal", &[element.signed()])?;
            let equal = self.is_nonzero(&equal)?;
            all = self.binary("and", &all, &equal)?;
        }
        Ok(all)
    }

    fn count_ballot(&mut self, it: &Instruction) -> Result<Value> {
        let name = match GroupOperation::from_u32(it.word(1)?) {
            Some(GroupOperation::Reduce) => "sub_group_ballot_bit_count",
            Some(GroupOperation::InclusiveScan) => "sub_group_ballot_inclusive_scan",
            Some(GroupOperation::ExclusiveScan) => "sub_group_ballot_exclusive_scan",
            _ => return Err("its group operation is not supported".into()),
        };
        let ballot = self.operand(it, 2)?;
        let count = self.call(&INT, name, &[ballot.unsigned()])?;
        self.resize(&count, &self.result_type(it)?, "zext")
    }

    fn async_copy(&mut self, it: &Instruction) -> Result<Value> {
        let [to, from, count, stride, event] = self.operands(it, 1)?;
        let (count, stride) =
            (self.resize(&count, &LONG, "zext")?, self.resize(&stride, &LONG, "zext")?);
        let arguments = [
            to.unsigned(),
            from.read_only(),
            count.unsigned(),
            stride.unsigned(),
            event.unsigned(),
        ];
        self.call(&Type::Event, "async_work_group_strided_copy", &arguments)
    }

    fn read_clock(&mut self, it: &Instruction) -> Result<Value> {
        let name = match self.scope(it, 0)? {
            Scope::Device => "clock_read_device",
            Scope::Workgroup => "clock_read_work_group",
            Scope::Subgroup => "clock_read_sub_group",
            _ => return Err("its scope is not supported".into()),
        };
        let time = self.call(&LONG, name, &[])?;
        self.cast("bitcast", &time, &self.result_type(it)?)
    }
}
