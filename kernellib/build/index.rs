//! Writes the Rust tables that embed the bitcode and say which member defines each symbol.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::{MACROS, Member, Result, VARIANTS, tools};

pub fn generate(members: &[Member]) -> Result<String> {
    let mut code = String::new();
    write_variant_checks(&mut code)?;

    let mut homes = BTreeMap::new();
    let mut entries = String::new();
    for (number, member) in members.iter().enumerate() {
        let files: Vec<_> =
            BTreeSet::from_iter(member.bitcode.iter().flatten()).into_iter().collect();
        let mut imports = BTreeSet::new();
        for (copy, file) in files.iter().enumerate() {
            writeln!(code, "static BITCODE_{number}_{copy}: &[u8] = include_bytes!({file:?});")?;
            let symbols = tools::symbols(file)?;
            imports.extend(symbols.imported);
            for symbol in symbols.defined {
                if let Some(other) = homes.insert(symbol.clone(), number).filter(|n| *n != number) {
                    let [first, second] = [other, number].map(|n| members[n].source.path.display());
                    return Err(format!("both {first} and {second} define {symbol}").into());
                }
            }
        }
        let bitcode = member.bitcode.iter().map(|file| {
            match files.iter().position(|candidate| Some(*candidate) == file.as_ref()) {
                Some(copy) => format!("Some(BITCODE_{number}_{copy}),"),
                None => "None,".into(),
            }
        });
        writeln!(
            entries,
            "Member {{ name: {:?}, imports: &{:?}, bitcode: [{}] }},",
            member.source.path.strip_prefix("src")?,
            Vec::from_iter(imports),
            bitcode.collect::<String>(),
        )?;
    }
    writeln!(code, "static MEMBERS: [Member; {}] = [\n{entries}];", members.len())?;

    writeln!(code, "static SYMBOLS: [Symbol; {}] = [", homes.len())?;
    for (name, member) in homes {
        writeln!(code, "Symbol {{ name: {name:?}, member: {member} }},")?;
    }
    writeln!(code, "];")?;
    Ok(code)
}

fn write_variant_checks(code: &mut String) -> Result<()> {
    writeln!(code, "const _: () = {{")?;
    for (number, (name, values)) in VARIANTS.iter().enumerate() {
        let variant = format!("Variant::{}{}", name[..1].to_uppercase(), &name[1..]);
        writeln!(code, "assert!({variant} as usize == {number});")?;
        for ((_, method), value) in MACROS.iter().zip(values) {
            writeln!(code, "assert!({}{variant}.{method}());", if *value { "" } else { "!" })?;
        }
    }
    Ok(writeln!(code, "}};")?)
}
