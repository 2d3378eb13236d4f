//! Whether assembly does what its NIR does: runs one on the interpreter and the other on the
//! emulator, with the same generated inputs.

mod inputs;
mod reference;
mod results;

use fixedbitset::FixedBitSet;

use super::emu;
use super::isa::Program;
use super::stage::noun;
use crate::diag::Diagnostic;
use crate::equiv::{Difference, Evidence, Settings, Side, Verdict};
use crate::ir::Shader;
use crate::ops::Stage;
use reference::Reference;

/// `shaders` are valid: the one that `program` was compiled from, or both halves of a merged stage.
/// [`Side::Before`] is the last of them, and [`Side::After`] the assembly.
pub fn compare(shaders: &[&Shader], program: &Program, settings: Settings) -> Verdict {
    let reference = check_stages(shaders, program)
        .and_then(|()| Reference::new(shaders, &program.header, settings));
    let mut reference = match reference {
        Ok(reference) => reference,
        Err(reason) => return Verdict::undecided(reason, Side::Before),
    };
    let (effects, effort) = (reference.effects(), settings.effort);
    let mut evidence = Evidence { effects: effects.count_ones(..), ..Evidence::default() };
    let (mut reached, mut obstacle) = (FixedBitSet::new(), None);
    for seed in (0..effort.most_trials).map(|number| settings.seed.wrapping_add(number)) {
        match trial(&mut reference, program, seed) {
            Ruling::Agree(steps) => {
                reached.union_with(&steps);
                evidence.trials += 1;
                evidence.effects_reached = reached.intersection_count(&effects);
            }
            Ruling::Void(reason) => obstacle = obstacle.or(Some(reason)),
            Ruling::Differ(difference) => return Verdict::Different(difference),
        }
        let is_settled =
            evidence.trials >= effort.enough_trials && evidence.effects_reached == evidence.effects;
        if is_settled && effort.enough_work < u64::MAX || reference.work > effort.most_work {
            break;
        }
    }
    match obstacle {
        Some(reason)
            if evidence.trials == 0 || evidence.effects_reached == 0 && evidence.effects > 0 =>
        {
            Verdict::undecided(reason, Side::Before)
        }
        _ => Verdict::Same(evidence),
    }
}

fn check_stages(shaders: &[&Shader], program: &Program) -> Result<(), Diagnostic> {
    let named = &program.header.linkage.shaders[..];
    let named = if named.is_empty() { &[Stage::Compute] } else { named };
    if shaders.iter().map(|shader| shader.globals.stage).eq(named.iter().copied()) {
        return Ok(());
    }
    let nouns: Vec<_> = named.iter().map(|&stage| noun(stage)).collect();
    let error = Diagnostic::error(format!("the assembly is that of a {}", nouns.join(" and a ")));
    Err(if named.len() > shaders.len() {
        error.help("give the first with `--merge-with`")
    } else {
        error
    })
}

enum Ruling {
    /// With the effects that were reached.
    Agree(FixedBitSet),
    /// The trial shows nothing, for this reason.
    Void(Diagnostic),
    Differ(Box<Difference>),
}

fn trial(reference: &mut Reference, program: &Program, seed: u64) -> Ruling {
    let mut run = match reference.run(seed) {
        Ok(run) => run,
        Err(reason) => return Ruling::Void(reason),
    };
    let diagnostic = match emu::run_on(program, &run.case, &mut run.inputs) {
        Ok(report) => match results::first_difference(&run, &report, &program.header) {
            Some(message) => Diagnostic::error(message),
            None => return Ruling::Agree(run.reached),
        },
        Err(fault) => fault,
    };
    if let Some(excuse) = reference.excuse(&mut run) {
        return Ruling::Void(excuse);
    }
    run.inputs.record(&mut run.case);
    Ruling::Differ(Box::new(Difference { diagnostic, side: Side::After, case: run.case }))
}
