//! Turns the grammars into parsers.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=grammar");
    lalrpop::Configuration::new().use_cargo_dir_conventions().set_in_dir("grammar").process()
}
