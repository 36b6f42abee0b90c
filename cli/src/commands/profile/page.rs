//! The profile as one HTML page, with no script and nothing to fetch.

use std::collections::BTreeSet;

use ferrocl::tools::trace::duration;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::report::{Kernel, Line, Report, UNPLACED, percent, share};

/// This many lines are shown before and after each that has code.
const CONTEXT: u32 = 3;
/// A line with less of its kernel's time has its remarks only behind a click.
const HOT_SHARE: f64 = 0.02;

pub fn render(title: &str, report: &Report) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Profile of " (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Profile of " code { (title) } }
                p { "Its " (report.summary()) "." }
                (ranking(report))
                @for (rank, kernel) in report.kernels.iter().enumerate() {
                    @if let Some(code) = &kernel.code {
                        h2 id={ "kernel-" (rank) } { (kernel.name) }
                        p { (duration(kernel.running - kernel.quick)) " on optimized code; " (code) "." }
                        (source(kernel))
                    }
                }
            }
        }
    };
    page.into_string()
}

fn ranking(report: &Report) -> Markup {
    html! {
        table {
            tr { th { "Kernel" } th { "Time" } th colspan="2" { "Share" } th { "On quick code" } th { "Waited for the compiler" } }
            @for (rank, kernel) in report.kernels.iter().enumerate() {
                @let part = percent(share(kernel.running, report.running));
                tr {
                    td { a href=[kernel.code.as_ref().map(|_| format!("#kernel-{rank}"))] { (kernel.name) } }
                    td { (duration(kernel.running)) }
                    td { (part) }
                    td.track { div.bar style={ "width:" (part) } {} }
                    td { (percent(share(kernel.quick, kernel.running))) }
                    td { (duration(kernel.waiting)) }
                }
            }
        }
    }
}

fn source(kernel: &Kernel) -> Markup {
    let hottest = kernel.lines.iter().map(|line| line.running).max().unwrap_or(0);
    html! {
        @for lines in kernel.lines.chunk_by(|one, other| one.file == other.file) {
            @let text = kernel.files.get(&lines[0].file).map_or(&[][..], Vec::as_slice);
            @let shown = numbers_around(lines, text.len() as u32);
            h3 { (lines[0].file.display()) }
            div.source {
                @for &number in &shown {
                    @let words = text.get(number as usize - 1).map_or("", String::as_str);
                    @if shown.first() != Some(&number) && !shown.contains(&(number - 1)) { hr; }
                    @match lines.binary_search_by_key(&number, |line| line.line) {
                        Ok(index) => (with_code(&lines[index], words, hottest)),
                        Err(_) => div.line { span {} span { (number) } code { (words) } },
                    }
                }
            }
        }
        @if !kernel.lines.is_empty() {
            p.aside { (percent(kernel.unplaced_share())) " is " (UNPLACED) ". Click a line for its assembly." }
        }
    }
}

fn numbers_around(lines: &[Line], last: u32) -> BTreeSet<u32> {
    let around = |&Line { line, .. }: &Line| {
        (line.saturating_sub(CONTEXT).max(1)..=line.saturating_add(CONTEXT).min(last)).chain([line])
    };
    lines.iter().flat_map(around).collect()
}

fn with_code(line: &Line, words: &str, hottest: u64) -> Markup {
    let remarks = html! {
        @for remark in &line.remarks {
            p.remark { b { (remark.title()) } ": " (remark.meaning) ". " i { "Help: " (remark.help) "." } }
        }
    };
    html! {
        details {
            summary.line style={ "--heat:" (format!("{:.3}", share(line.running, hottest))) } {
                span { @if line.running > 0 { (percent(line.share)) } }
                span { (line.line) }
                code { (words) }
            }
            @if line.share < HOT_SHARE { (remarks) }
            pre { (line.assembly.join("\n")) }
        }
        @if line.share >= HOT_SHARE { (remarks) }
    }
}
