//! What a module says of itself and of its ids, ahead of its types and code.

use rspirv::dr::Operand;
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, LinkageType, MemoryModel, Op,
};
use rustc_hash::FxHashMap;

use super::Result;
use super::parse::{Id, Instruction};
use super::translator::{Translator, quoted};

const CAPABILITIES: &[Capability] = {
    use Capability::*;
    &[
        Addresses,
        AtomicFloat16AddEXT,
        AtomicFloat16MinMaxEXT,
        AtomicFloat32AddEXT,
        AtomicFloat32MinMaxEXT,
        AtomicFloat64AddEXT,
        AtomicFloat64MinMaxEXT,
        BitInstructions,
        DotProduct,
        DotProductInput4x8Bit,
        DotProductInput4x8BitPacked,
        DotProductInputAll,
        ExpectAssumeKHR,
        Float16,
        Float16Buffer,
        Float64,
        GenericPointer,
        GroupNonUniform,
        GroupNonUniformArithmetic,
        GroupNonUniformBallot,
        GroupNonUniformClustered,
        GroupNonUniformRotateKHR,
        GroupNonUniformShuffle,
        GroupNonUniformShuffleRelative,
        GroupNonUniformVote,
        Groups,
        Image1D,
        ImageBasic,
        ImageBuffer,
        ImageReadWrite,
        Int16,
        Int64,
        Int64Atomics,
        Int8,
        Kernel,
        Linkage,
        LiteralSampler,
        Sampled1D,
        SampledBuffer,
        ShaderClockKHR,
        SubgroupDispatch,
        Vector16,
    ]
};

#[derive(Default)]
pub struct Annotations<'m> {
    pub entry_points: Vec<&'m Instruction>,
    pub execution_modes: FxHashMap<Id, Vec<&'m Instruction>>,
    pub names: FxHashMap<Id, &'m str>,
    pub strings: FxHashMap<Id, &'m str>,
    pub instruction_sets: FxHashMap<Id, &'m str>,
    decorations: FxHashMap<Id, Vec<&'m Instruction>>,
    has_memory_model: bool,
    has_linkage: bool,
}

impl Annotations<'_> {
    pub fn check_completeness(&self) -> Result<()> {
        if !self.has_memory_model {
            return Err("the module has no OpMemoryModel".into());
        }
        if self.entry_points.is_empty() && !self.has_linkage {
            return Err("the module has no OpEntryPoint and is no library".into());
        }
        Ok(())
    }
}

impl<'m> Translator<'m> {
    /// Gives whether the instruction was of this kind.
    pub fn annotate(&mut self, it: &'m Instruction) -> Result<bool> {
        let notes = &mut self.annotations;
        match it.op() {
            Op::Capability => {
                let capability = Capability::from_u32(it.word(0)?);
                if !capability.is_some_and(|capability| CAPABILITIES.contains(&capability)) {
                    return Err("the device lacks this capability".into());
                }
                notes.has_linkage |= capability == Some(Capability::Linkage);
            }
            Op::MemoryModel => {
                if it.words_from(0)?
                    != [AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32]
                {
                    return Err("the device needs 'Physical64 OpenCL'".into());
                }
                notes.has_memory_model = true;
            }
            Op::EntryPoint if it.word(0)? == ExecutionModel::Kernel as u32 => {
                notes.entry_points.push(it)
            }
            Op::EntryPoint => return Err("only kernels can be entry points".into()),
            Op::ExecutionMode | Op::ExecutionModeId => {
                notes.execution_modes.entry(it.word(0)?).or_default().push(it);
            }
            Op::Name => drop(notes.names.insert(it.word(0)?, it.string(1)?)),
            Op::String => drop(notes.strings.insert(it.result()?, it.string(0)?)),
            Op::ExtInstImport => drop(notes.instruction_sets.insert(it.result()?, it.string(0)?)),
            Op::Decorate | Op::DecorateId => {
                notes.decorations.entry(it.word(0)?).or_default().push(it)
            }
            Op::GroupDecorate => {
                let group = notes.decorations.get(&it.word(0)?).cloned().unwrap_or_default();
                for target in it.words_from(1)? {
                    self.spend(size_of_val(&group[..]))?;
                    self.annotations.decorations.entry(target).or_default().extend(&group);
                }
            }
            Op::ExtInst => {
                let set = notes.instruction_sets.get(&it.word(0)?).copied().unwrap_or_default();
                let only_describes =
                    ["NonSemantic.", "OpenCL.DebugInfo", "DebugInfo", "SPIRV.debug"];
                return Ok(only_describes.iter().any(|prefix| set.starts_with(prefix)));
            }
            // An extension matters only through the capabilities and instructions that it adds.
            Op::Extension
            | Op::Nop
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::MemberName
            | Op::MemberDecorate
            | Op::GroupMemberDecorate
            | Op::DecorationGroup
            | Op::DecorateString
            | Op::MemberDecorateString => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The instructions that give `id` this decoration. Its parameters start at operand 2.
    pub fn decorations(&self, id: Id, kind: Decoration) -> impl Iterator<Item = &'m Instruction> {
        let all = self.annotations.decorations.get(&id).into_iter().flatten().copied();
        all.filter(move |it| it.operands().get(1) == Some(&Operand::Decoration(kind)))
    }

    pub fn is_decorated(&self, id: Id, kind: Decoration) -> bool {
        self.decorations(id, kind).next().is_some()
    }

    pub fn decoration_word(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decorations(id, kind).next()?.word(2).ok()
    }

    /// The name under which `id` is imported or exported.
    pub fn linkage(&self, id: Id) -> Result<Option<(&'m str, LinkageType)>> {
        let Some(it) = self.decorations(id, Decoration::LinkageAttributes).next() else {
            return Ok(None);
        };
        let kind = LinkageType::from_u32(it.word(3)?).ok_or("its linkage is unknown")?;
        Ok(Some((linked_name(it.string(2)?)?, kind)))
    }

    /// The symbol of a function or variable that no other module sees.
    pub fn private_symbol(&self, id: Id) -> String {
        let name = self.annotations.names.get(&id).filter(|name| linked_name(name).is_ok());
        global_symbol(&format!("{}.{id}", name.unwrap_or(&"id")))
    }
}

pub fn linked_name(name: &str) -> Result<&str> {
    if name.is_empty() || name.starts_with("llvm.") || name.starts_with("__ferrocl") {
        return Err(format!("the name '{name}' is reserved"));
    }
    Ok(name)
}

pub fn global_symbol(name: &str) -> String {
    format!("@{}", quoted(name))
}
