//! Turns a kernel's crash, or the end of its time, into a report and a failed command.
//!
//! Optimized code knows neither its source line nor its work-item. So the groups that the thread was
//! in run once more on checked code, which does. The command has failed, so what that run does to its
//! memory does not matter.

use std::fmt::Write;
use std::time::Duration;

use ferrocl_abi::check::{Action, Site};
use ferrocl_abi::protocol::Tier;

use super::check::report::FaultKind;
use super::check::{Access, Observer, Place, Survey};
use super::names::readable;
use super::{Launch, general_code};
use crate::config::CONFIG;
use crate::devices::cpu::execution::Call;
use crate::devices::cpu::geometry::{Grid, coordinates};
use crate::devices::cpu::guard::{self, Incident, Stop};
use crate::devices::cpu::pool::Runner;
use crate::process::announce;
use crate::runtime::Failure;

/// How long checked code may take to come to a crash.
const FAULT_SEARCH: Duration = Duration::from_secs(10);
/// How long checked code runs before it is taken to be in the endless loop.
const LOOP_SEARCH: Duration = Duration::from_millis(500);
/// An address below this comes from a null pointer.
const NULL_PAGE: usize = 4096;

/// Remembers the latest loop or access that any work-item came to.
#[derive(Default)]
struct Latest {
    wants_loops: bool,
    /// The address of its site, the site's place, and the work-item's global id.
    step: Option<(usize, Place, [u64; 3])>,
}

impl Observer for Latest {
    fn reach(&mut self, site: &Site, global_id: [u64; 3]) {
        let address = std::ptr::from_ref(site).addr();
        match &mut self.step {
            _ if (site.action == Action::Loop) != self.wants_loops => {}
            Some((known, _, id)) if *known == address => *id = global_id,
            step => *step = Some((address, Place::of(site), global_id)),
        }
    }

    fn access(&mut self, _: Access) {}
}

impl Launch<'_> {
    /// Calls `run`, which runs the groups of `call`. If crashes are caught and the kernel is stopped,
    /// this reports that, and fails.
    pub fn guarded(
        &self,
        runner: &Runner,
        call: &Call,
        run: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        if self.tools.catches {
            // Not sooner, so that handlers which the application installs as it starts come first.
            guard::turn_on();
        }
        match guard::watch(call, CONFIG.tools.time_limit, run) {
            (outcome, None) => outcome,
            (_, Some(incident)) => Err(self.report(runner, &incident)),
        }
    }

    #[cold]
    fn report(&self, runner: &Runner, incident: &Incident) -> Failure {
        let grid = self.grid.with_local(incident.local_size);
        let what = match incident.stop {
            Stop::Deadline => {
                format!(
                    "ran past the time limit of {:?}",
                    CONFIG.tools.time_limit.unwrap_or_default()
                )
            }
            Stop::StackOverflow => "overflowed its stack".into(),
            Stop::Fault { signal: libc::SIGILL | libc::SIGFPE, .. } => {
                "crashed on an instruction that traps".into()
            }
            Stop::Fault { address, .. } => format!("crashed on {}", self.describe_address(address)),
        };
        let mut text = format!("kernel `{}` {what}", readable(&self.kernel.signature().name));
        match self.locate(runner, incident, &grid) {
            Some(lines) => _ = write!(text, "\n{}", lines.trim_end()),
            None if self.kernel.signature().observes_groups => {
                let [first, last] = [incident.groups.start, incident.groups.end - 1]
                    .map(|group| ids(&grid, coordinates(group, grid.groups)));
                _ = write!(
                    text,
                    "\n  in a group from ({first}) to ({last}); its line was not found"
                );
            }
            None => text += "\n  its line was not found",
        }
        announce(&text);
        Failure::Resources(text)
    }

    /// Names the argument that is nearest to the address.
    fn describe_address(&self, address: usize) -> String {
        if address < NULL_PAGE {
            return format!("address {address:#x}: a null pointer, or one that no page can have");
        }
        let spans = self.objects.buffers(self.kernel.signature());
        let distance = |span: &std::ops::Range<usize>| {
            span.start.saturating_sub(address).max((address + 1).saturating_sub(span.end))
        };
        let Some((index, span)) = spans.min_by_key(|(_, span)| distance(span)) else {
            return format!("address {address:#x}");
        };
        let name = readable(&self.kernel.signature().arguments[index].name);
        let (offset, bytes) = (address.wrapping_sub(span.start) as isize, span.len());
        format!(
            "address {address:#x}, at offset {offset} of argument {index} (`{name}`), which has {bytes} bytes"
        )
    }

    /// Runs the groups again on checked code, and returns lines on where that goes wrong.
    fn locate(&self, runner: &Runner, incident: &Incident, grid: &Grid) -> Option<String> {
        let code = general_code::load(self.kernel, Tier::Checked).ok()?;
        let is_endless = incident.stop == Stop::Deadline;
        let mut latest = Latest { wants_loops: is_endless, ..Latest::default() };
        let limit = Some(if is_endless { LOOP_SEARCH } else { FAULT_SEARCH });
        let survey = Survey { groups: incident.groups.clone(), filler: 0, limit };
        let checked = Launch { code: &code, grid, ..*self };
        let (faults, again) = checked.survey_part(runner, &mut latest, survey).ok()?;
        // Checked code leaves out an access that is out of bounds. Any other bad one stops it too.
        if again.is_some_and(|again| (again.stop == Stop::Deadline) == is_endless) {
            let (_, place, id) = latest.step?;
            let mut step = checked.step(place, id);
            checked.add_source(&mut step);
            return Some(format!("  {} by {}\n{}", step.action, step.work_item, step.line_text()));
        }
        let is_access = |kind: &FaultKind| {
            matches!(kind, FaultKind::OutOfBounds { .. } | FaultKind::NullPointer { .. })
        };
        let accesses = faults.iter().filter(|fault| is_access(&fault.kind));
        let text: String = accesses.map(|fault| fault.to_string()).collect();
        (!text.is_empty()).then(|| text.lines().map(|line| format!("  {line}\n")).collect())
    }
}

fn ids(grid: &Grid, ids: [u64; 3]) -> String {
    ids.map(|id| id.to_string())[..grid.dimensions as usize].join(", ")
}
