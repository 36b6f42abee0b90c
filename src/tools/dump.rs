//! Saves what goes into each build, and what comes out.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use ferrocl_abi::protocol::{CodeSettings, GenerateRequest, Module, Source, Tier};
use ferrocl_abi::specialization::Specialization;

use super::history::{History, confined};
use super::{file_stem, short_hash};
use crate::devices::target::Selection;
use crate::jit::toolchain::{BuildFailure, CodeOrder, Ir, Toolchain};
use crate::process::announce;

pub struct Dump {
    root: PathBuf,
}

impl Dump {
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn save_inputs(&self, history: &History) {
        let save = |name: &Path, bytes: &[u8]| self.save(history, name, bytes);
        match history {
            History::Compiled(unit) => {
                save("options.txt".as_ref(), unit.options.as_bytes());
                match &unit.source {
                    Source::OpenClC { text, headers } => {
                        save("source.cl".as_ref(), text);
                        for (name, text) in headers {
                            save(&Path::new("headers").join(confined(name.as_ref())), text);
                        }
                    }
                    Source::Spirv { module, .. } => save("source.spv".as_ref(), module),
                }
                for (path, text) in &unit.files {
                    save(&Path::new("headers").join(confined(path)), text);
                }
            }
            History::Linked { inputs, options } => {
                save("options.txt".as_ref(), options.as_bytes());
                let names: String = inputs.iter().map(|input| folder_name(input) + "\n").collect();
                save("inputs.txt".as_ref(), names.as_bytes());
            }
            History::Binary(bytes) => save("binary.bin".as_ref(), bytes),
        }
    }

    /// Every kernel gets listings of general code, whether or not it is ever launched.
    pub fn save_outcome(&self, history: &History, built: &Result<Module, BuildFailure>) {
        let log = built.as_ref().map_or_else(|failure| &failure.log, |module| &module.log);
        self.save(history, "build.log", log.as_bytes());
        let (Ok(module), Ok(selection)) = (built, Selection::current()) else { return };
        let (ir, target) = (&Ir::new(module.ir.to_vec()), &selection.target);
        let specialization = Specialization::default();
        let settings = &CodeSettings::new(Tier::Optimized, specialization);
        for kernel in module.signature.iter().flat_map(|signature| &signature.kernels) {
            let order = CodeOrder { ir, kernel, target, settings };
            self.save_listings(history, &file_stem(&kernel.name), order);
        }
    }

    pub fn save_version(&self, history: &History, order: CodeOrder) {
        let kind = short_hash(format!("{:?}", order.settings).as_bytes());
        self.save_listings(
            history,
            &format!("launched/{}.{kind}", file_stem(&order.kernel.name)),
            order,
        );
    }

    fn save_listings(&self, history: &History, stem: &str, order: CodeOrder) {
        let Some(toolchain) = Toolchain::current() else { return };
        let save = |ending: &str, text: &str| {
            self.save(history, format!("{stem}.{ending}"), text.as_bytes());
        };
        let generated = toolchain.generate(GenerateRequest { listings: true, ..order.request() });
        let code = match generated {
            Ok(code) => code,
            Err(failure) => return save("notes.txt", &failure.log),
        };
        let listings = code.listings.unwrap_or_default();
        let mut notes = format!(
            "kernel: {}\ncpu: {}\ntier: {:?}\nwidth: {}\nassumes: {:?}\n",
            order.kernel.name,
            order.target.cpu,
            code.tier,
            code.width,
            order.settings.specialization
        );
        for remark in &listings.remarks {
            _ = match remark.line {
                0 => writeln!(notes, "{:?}", remark.kind),
                line => writeln!(notes, "{}:{line}: {:?}", remark.file, remark.kind),
            };
        }
        save("notes.txt", &notes);
        save("scalar.ll", &listings.scalar_ir);
        save("vector.ll", &listings.vector_ir);
        save("s", &listings.assembly);
    }

    fn save(&self, history: &History, name: impl AsRef<Path>, bytes: &[u8]) {
        let path = self.root.join(folder_name(history)).join(name);
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        if let Err(error) = made.and_then(|()| fs::write(&path, bytes)) {
            announce(format_args!("cannot write {}: {error}", path.display()));
        }
    }
}

/// Names a folder by the build's inputs, so that repeated builds and several processes share it.
fn folder_name(history: &History) -> String {
    let inputs = match history {
        History::Compiled(unit) => postcard::to_stdvec(&(&unit.source, &unit.options)),
        History::Linked { inputs, options } => {
            let names: Vec<_> = inputs.iter().map(|input| folder_name(input)).collect();
            postcard::to_stdvec(&(names, options))
        }
        History::Binary(bytes) => Ok(bytes.clone()),
    };
    format!("program-{}", short_hash(&inputs.unwrap_or_default()))
}
