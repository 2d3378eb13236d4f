//! Files for the shell and for `man`.

use clap::Command;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use super::{Exit, Io, Outcome};
use crate::passes::Registry;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nirt completions bash > ~/.local/share/bash-completion/completions/nirt
  nirt completions fish > ~/.config/fish/completions/nirt.fish")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(&self, command: Command, registry: &Registry, io: &mut Io) -> Outcome {
        let names = PossibleValuesParser::new(registry.passes().map(|pass| pass.name));
        let mut command = command.mut_arg("pass", |pass| pass.value_parser(names));
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "nirt", &mut script);
        io.stdout.write_all(&script)?;
        Ok(Exit::Success)
    }
}

/// Print the manual page
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nirt man | man -l -
  nirt man > ~/.local/share/man/man1/nirt.1")]
pub struct Man {}

impl Man {
    /// One page, with a section for each command.
    pub fn run(&self, command: Command, io: &mut Io) -> Outcome {
        let mut command = command.disable_help_subcommand(true);
        command.build();
        let main = clap_mangen::Man::new(command.clone());
        main.render_title(io.stdout)?;
        main.render_name_section(io.stdout)?;
        main.render_synopsis_section(io.stdout)?;
        main.render_options_section(io.stdout)?;
        write_examples(&command, io)?;
        for subcommand in command.get_subcommands().filter(|each| !each.is_hide_set()) {
            let about = subcommand.get_about().map(ToString::to_string).unwrap_or_default();
            writeln!(io.stdout, ".SH NIRT {}\n{about}.", subcommand.get_name().to_uppercase())?;
            let (page, mut sections) = (clap_mangen::Man::new(subcommand.clone()), Vec::new());
            page.render_synopsis_section(&mut sections)?;
            page.render_options_section(&mut sections)?;
            io.stdout.write_all(
                String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ").as_bytes(),
            )?;
            write_examples(subcommand, io)?;
        }
        Ok(Exit::Success)
    }
}

fn write_examples(command: &Command, io: &mut Io) -> std::io::Result<()> {
    let Some(examples) = command.get_after_help() else { return Ok(()) };
    writeln!(
        io.stdout,
        ".PP\n.nf\n{}\n.fi",
        examples.to_string().replace('\\', "\\e").replace('-', "\\-")
    )
}
