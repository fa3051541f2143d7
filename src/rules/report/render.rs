//! The rule `report`: templates and results in, Markdown, HTML and LaTeX out.
//!
//! It is one node, and its key holds the whole graph upstream of it. That is what lets a template cite any
//! setting or result there, and the page show their traces.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::record::{
    Address, Context, Data, File, Graph, Planner, Port, PortType, Resolver, Rule, Signature, Stage, Wire,
};
use crate::report::{self, FIGURES, Subject, Templates};

const TEMPLATE: &str = "template";
/// The node's input that holds the graph. No input of the stage can be so named.
const UPSTREAM: &str = "(upstream)";

pub struct Report;

/// The report has no settings.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {}

/// The names that addresses are made of.
#[derive(Serialize, Deserialize)]
struct Names {
    stage: String,
    /// The address of what is wired to each input.
    inputs: BTreeMap<String, String>,
}

impl Rule for Report {
    fn name(&self) -> &'static str {
        "report"
    }

    fn signature(&self) -> Signature {
        let template = "A tera template of Markdown, or a folder of them that starts from report.md.tera";
        let cited = "An output of a stage to cite. In the template, the input's name stands for that stage";
        let numbers = ["line", "text", "address", "value"];
        Signature::new::<Settings>(
            file!(),
            "A report in Markdown, HTML and LaTeX in which every number is cited",
        )
        .input(Port::new(TEMPLATE, PortType::Any, template))
        .other_inputs(Port::new("", PortType::Any, cited).optional().tolerant())
        .output(Port::file("markdown", "report.md").shareable())
        .output(Port::file("html", "One page, in which a click on a number opens its trace").shareable())
        .output(Port::file("latex", "A macro for each number, and booktabs tables").shareable())
        .output(Port::table("numbers", &numbers, "Every number in the Markdown").shareable())
        .output(Port::dir(FIGURES, "The figures that the Markdown shows").shareable())
        .output(Port::metrics("quoted", "The figures quoted from the literature, with their sources"))
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        let graph = plan.host.upstream();
        let wired = |(port, data): (&String, &Data)| {
            let mut address: Address = plan.host.addresses(port).first()?.parse().ok()?;
            graph.stage(&address.stage)?;
            if matches!(data, Data::Many(_)) {
                address.stage = Stage::declared_name(&address.stage).to_owned();
            }
            Some((port.clone(), address.to_string()))
        };
        let names = Names {
            stage: plan.host.stage().to_owned(),
            inputs: plan.inputs.iter().filter_map(wired).collect(),
        };
        let blob = plan.host.blobs().put(&serde_json::to_vec(&graph).map_err(Error::internal)?)?;
        let upstream = Wire::Literal(Data::File(File::new("upstream.json", blob)));
        plan.finish_with(plan.step_with_all_inputs(&names).input(UPSTREAM, upstream).tolerant());
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let (names, blobs): (Names, _) = (node.settings()?, node.blobs());
        let graph: Graph =
            serde_json::from_slice(&blobs.read(node.file(UPSTREAM)?)?).map_err(Error::internal)?;
        let aliases = names.inputs.into_iter().map(|(port, address)| Ok((port, address.parse()?)));
        let aliases = aliases.collect::<Result<_>>()?;
        let subject =
            Subject { resolver: &Resolver::new(&graph, blobs), stage: &names.stage, aliases: &aliases };
        let report = report::render(&Templates::read(node.input(TEMPLATE)?, blobs)?, &subject)?;

        node.put_file("markdown", "report.md", report.markdown.as_bytes())?;
        node.put_file("html", "report.html", report.html.as_bytes())?;
        node.put_file("latex", "report.tex", report.latex.as_bytes())?;
        node.put_table("numbers", &report.numbers)?;
        node.put_metrics("quoted", &report.quoted)?;
        let figures = report.figures.iter().map(|(name, bytes)| Ok(File::new(name, blobs.put(bytes)?)));
        node.put_dir(FIGURES, figures.collect::<Result<_>>()?);
        report.warnings.into_iter().for_each(|warning| node.warn(warning));
        Ok(())
    }
}
