//! Device-side enqueue. Instructions that name a block become the calls that `front/blocks.rs` reads.

use ferrocl_abi::enqueue::Operation;
use rspirv::spirv::Op;

use super::parse::Instruction;
use super::translator::{Translator, Value};
use super::types::{BOOL, GENERIC_POINTER, INT, LONG, PRIVATE_POINTER, Type};
use super::{Result, constants};
use crate::front::blocks::{ENQUEUE_WITH_SIZE, QUERIES};
use crate::front::space;

const GLOBAL_POINTER: Type = Type::Pointer { space: space::GLOBAL, id: 0 };
const MARKER: &str = "_Z14enqueue_marker9ocl_queuejPU3AS4K12ocl_clkeventPU3AS4S0_";
const CAPTURE_PROFILE: &str = "_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v";

impl Translator<'_> {
    pub fn enqueue(&mut self, it: &Instruction) -> Result<Option<Value>> {
        const EVENT: Type = Type::DeviceEvent;
        let (symbol, result, parameters): (_, _, &[Type]) = match it.op() {
            Op::EnqueueKernel => return self.enqueue_kernel(it).map(Some),
            Op::BuildNDRange => return self.build_range(it).map(Some),
            Op::GetKernelWorkGroupSize => return self.query_block(it, Operation::GroupSize),
            Op::GetKernelPreferredWorkGroupSizeMultiple => {
                return self.query_block(it, Operation::PreferredMultiple);
            }
            Op::GetKernelNDrangeMaxSubGroupSize => {
                return self.query_block(it, Operation::SubGroupSize);
            }
            Op::GetKernelNDrangeSubGroupCount => {
                return self.query_block(it, Operation::SubGroupCount);
            }
            Op::GetKernelMaxNumSubgroups => return self.query_block(it, Operation::MostSubGroups),
            Op::GetKernelLocalSizeForSubgroupCount => {
                return self.query_block(it, Operation::SizeForSubGroups);
            }
            Op::EnqueueMarker => {
                (MARKER, INT, &[Type::Queue, INT, GENERIC_POINTER, GENERIC_POINTER])
            }
            Op::GetDefaultQueue => ("_Z17get_default_queuev", Type::Queue, &[]),
            Op::CreateUserEvent => ("_Z17create_user_eventv", EVENT, &[]),
            Op::IsValidEvent => ("_Z14is_valid_event12ocl_clkevent", BOOL, &[EVENT]),
            Op::RetainEvent => ("_Z12retain_event12ocl_clkevent", Type::Void, &[EVENT]),
            Op::ReleaseEvent => ("_Z13release_event12ocl_clkevent", Type::Void, &[EVENT]),
            Op::SetUserEventStatus => {
                ("_Z21set_user_event_status12ocl_clkeventi", Type::Void, &[EVENT, INT])
            }
            Op::CaptureEventProfilingInfo => {
                (CAPTURE_PROFILE, Type::Void, &[EVENT, INT, GLOBAL_POINTER])
            }
            _ => return Ok(None),
        };
        let operands = self.operands_as(it, 0, parameters)?;
        self.call_symbol(&result, symbol, &Vec::from_iter(&operands)).map(Some)
    }

    /// Returns true for an entry point that takes a block's literal, as no kernel can.
    pub fn is_block(&self, entry: &Instruction) -> bool {
        entry.word(1).and_then(|id| self.function(id)).is_ok_and(|function| {
            let first = function.parameters.first().map(|parameter| &parameter.ty);
            matches!(first, Some(Type::Pointer { space: space::GENERIC, .. }))
        })
    }

    fn enqueue_kernel(&mut self, it: &Instruction) -> Result<Value> {
        let mut operands = self.operands_as(it, 0, &[Type::Queue, INT])?;
        operands.push(self.range_address(it, 2)?);
        operands.extend(self.operands_as(it, 3, &[INT, GENERIC_POINTER, GENERIC_POINTER])?);
        operands.extend(self.block(it, 6)?);

        let sizes = self.operands_from(it, 10)?;
        let list = self.stack_slot(&PRIVATE_POINTER, format_args!("[{} x i64]", sizes.len()))?;
        for (index, mut size) in sizes.iter().cloned().enumerate() {
            // LLVM's translator passes each size by address.
            if let Ok(pointee) = self.pointee(&size.ty) {
                size = self.compute(&pointee, format_args!("load {pointee}, {size}, align 1"))?;
            }
            let size = self.resize(&size, &LONG, "zext")?;
            let place = self.compute(
                &PRIVATE_POINTER,
                format_args!("getelementptr i64, {list}, i64 {index}"),
            )?;
            self.run(format_args!("store {size}, {place}"))?;
        }
        let literal_bytes = self.number(it.word(8)?)?;
        operands.extend([constants::int(sizes.len() as u64), list, constants::int(literal_bytes)]);
        self.call_symbol(&INT, ENQUEUE_WITH_SIZE, &Vec::from_iter(&operands))
    }

    fn query_block(&mut self, it: &Instruction, operation: Operation) -> Result<Option<Value>> {
        let mut operands = match operation {
            Operation::SubGroupSize | Operation::SubGroupCount => vec![self.range_address(it, 0)?],
            Operation::SizeForSubGroups => self.operands_as(it, 0, &[INT])?,
            _ => Vec::new(),
        };
        operands.extend(self.block(it, operands.len())?);
        let (symbol, _) =
            QUERIES.into_iter().find(|it| it.1 == operation).ok_or("it is no query")?;
        self.call_symbol(&INT, symbol, &Vec::from_iter(&operands)).map(Some)
    }

    /// The function of a block and its literal, which are the operands from `first` on.
    fn block(&mut self, it: &Instruction, first: usize) -> Result<[Value; 2]> {
        let function = Value::new(PRIVATE_POINTER, self.function(it.word(first)?)?.symbol.as_str());
        Ok([function, self.operands_as(it, first + 1, &[GENERIC_POINTER])?.remove(0)])
    }

    /// The specification passes a range by value, and LLVM's translator by address.
    fn range_address(&mut self, it: &Instruction, index: usize) -> Result<Value> {
        let range = self.operand(it, index)?;
        if let Ok(pointee) = self.pointee(&range.ty) {
            check_range_type(&pointee)?;
            return self.reinterpret(&range, &GENERIC_POINTER);
        }
        check_range_type(&range.ty)?;
        let slot = self.stack_slot(&PRIVATE_POINTER, &range.ty)?;
        self.run(format_args!("store {range}, {slot}"))?;
        self.reinterpret(&slot, &GENERIC_POINTER)
    }

    fn build_range(&mut self, it: &Instruction) -> Result<Value> {
        let ty = self.result_type(it)?;
        check_range_type(&ty)?;
        let [global, local, offset] = self.operands(it, 0)?;
        let dimensions = global.ty.member_count().max(1);
        let mut members = vec![constants::int(dimensions)];
        for sizes in [offset, global, local] {
            if sizes.ty.member_count().max(1) != dimensions || dimensions > 3 {
                return Err("its operands need one size for each of up to three dimensions".into());
            }
            let mut elements = vec![constants::zero(&LONG); 3];
            for (axis, element) in (0..dimensions).zip(&mut elements) {
                let size = match sizes.ty {
                    Type::Scalar(_) => sizes.clone(),
                    _ => self.extract(&sizes, axis)?,
                };
                *element = self.resize(&size, &LONG, "zext")?;
            }
            members.push(self.construct(&ty.member(members.len() as u64)?, elements)?);
        }
        self.construct(&ty, members)
    }
}

/// The driver reads a range as `ferrocl_abi::enqueue::NdRange`.
fn check_range_type(ty: &Type) -> Result<()> {
    let has_three_sizes = |list: Type| {
        matches!(list, Type::Array(_)) && list.member_count() == 3 && list.member(0) == Ok(LONG)
    };
    let is_range = ty.member_count() == 4
        && ty.member(0) == Ok(INT)
        && (1..4).all(|index| ty.member(index).is_ok_and(has_three_sizes));
    is_range.then_some(()).ok_or_else(|| format!("{ty} is not the type of an ND-range"))
}
