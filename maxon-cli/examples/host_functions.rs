//! A host that gives every program functions of its own, with no change to the compiler.
//!
//!     cargo run -p maxon-cli --example host_functions -- main.maxon program
//!
//! A module adds `Sensor` to the standard library, and a C file that is linked with the program stands behind it. An
//! object or an archive would do as well, such as a Rust `staticlib`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use maxon_cli::{Options, Project, Toolchain, compile};

const MODULE: &str = "
extern function sensor_read(channel CInt) returns Real

public type Sensor
	export static function celsius(channel CInt) returns Real
		return sensor_read(channel) - 273.0
	end 'celsius'
end 'Sensor'
";

const DRIVER: &str = "double sensor_read(int channel) { return 293.5 + channel; }\n";

fn build(project: &Project, output: &Path) -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let driver = folder.path().join("sensor.c");
    fs::write(&driver, DRIVER)?;
    let modules = vec![("sensor.maxon".into(), MODULE.into())];
    let options = Options { modules, objects: vec![driver], ..Options::default() };
    Ok(compile(project, &options).build(&Toolchain::from_env()?, output)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, source, output] = &env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: host_functions SOURCE OUTPUT".into());
    };
    build(&Project::load(&[source])?, output.as_ref())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output_of(expression: &str) -> Result<String, Box<dyn Error>> {
        let source =
            format!("function main() returns ExitCode\n\tprint(\"{{{expression}}}\")\n\treturn 0\nend 'main'\n");
        let folder = tempfile::tempdir()?;
        let program = folder.path().join("program");
        build(&Project::from_sources([("main.maxon", source)]), &program)?;
        Ok(String::from_utf8(std::process::Command::new(program).output()?.stdout)?)
    }

    #[test]
    fn a_program_calls_what_the_module_makes_public() {
        assert_eq!(output_of("Sensor.celsius(2)").unwrap(), "22.5");
    }

    #[test]
    fn the_rest_of_the_module_is_hidden() {
        assert!(output_of("sensor_read(2)").unwrap_err().to_string().contains("sensor_read"));
    }
}
