//! What a module says of itself and of its ids, ahead of its types and code.

use rspirv::dr::Operand;
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, LinkageType, MemoryModel, Op,
};
use rustc_hash::FxHashMap;

use super::parse::{Id, Instruction};
use super::translator::{Translator, quoted};
use super::{Result, requirements};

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
    /// Records `it` and returns true, if it only says something of the module or of an id.
    pub fn annotate(&mut self, it: &'m Instruction) -> Result<bool> {
        let notes = &mut self.annotations;
        match it.op() {
            Op::Capability => notes.has_linkage |= it.word(0)? == Capability::Linkage as u32,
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
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let set = notes.instruction_sets.get(&it.word(0)?);
                return Ok(set.is_some_and(|set| requirements::only_describes(set)));
            }
            // Alias scopes are hints.
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {}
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

    /// The ids that stand for `builtin`.
    pub fn ids_of(&self, builtin: BuiltIn) -> impl Iterator<Item = Id> {
        let ids = self.annotations.decorations.keys().copied();
        ids.filter(move |&id| self.decoration_word(id, Decoration::BuiltIn) == Some(builtin as u32))
    }

    /// The name under which `id` is imported or exported.
    pub fn linkage(&self, id: Id) -> Result<Option<(&'m str, LinkageType)>> {
        let Some(it) = self.decorations(id, Decoration::LinkageAttributes).next() else {
            return Ok(None);
        };
        let kind = LinkageType::from_u32(it.word(3)?).ok_or("its linkage is unknown")?;
        let name = it.string(2)?;
        // LLVM's translator leaves an intrinsic that it has no instruction for as an import.
        if name.starts_with("llvm.") && kind == LinkageType::Import {
            return Ok(Some((name, kind)));
        }
        Ok(Some((linked_name(name)?, kind)))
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
