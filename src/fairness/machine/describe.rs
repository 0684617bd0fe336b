//! A scenario in words, to stand beside its verdicts.

use super::{MAX_REENTRIES, Machine, briefly, genesis::REAL_TIME};
use crate::fairness::spec::{Habit, NameId, Parameter, Repeated, Source, Time, Values, distinct};

impl Machine<'_> {
    /// Much as the directives would say it, with the defaults filled in.
    pub fn describe(&self) -> Vec<String> {
        let spec = self.spec;
        let names = |actors: &[NameId]| {
            actors.iter().map(|&actor| spec.names[actor].name.as_str()).collect::<Vec<_>>().join(", ")
        };
        let times = |times: Option<u32>| times.map(|times| format!(" times {times}")).unwrap_or_default();
        let repeated = |list: &Repeated| {
            format!(
                "{{{}}}{}",
                Vec::from_iter(list.amounts.iter().map(|&term| spec.terms[term].text.as_str())).join(", "),
                times(list.times)
            )
        };
        let mut lines = vec![format!("actors {}", names(&Vec::from_iter(0..spec.actors)))];
        lines.extend(spec.setup.iter().map(|test| format!("setup {}", test.name)));
        for (place, deployment) in spec.deployments.iter().enumerate() {
            let ways = distinct(
                self.starts
                    .iter()
                    .map(|start| self.show_deployment(deployment, &start.deployed[place].0, start.deployed[place].1)),
            );
            lines.push(format!("deploy{} by {}", ways.join(" or"), names(&[deployment.by])));
            let refused = self.refused.iter().filter(|(of, _)| *of == place);
            lines.extend(distinct(refused.map(|(_, way)| format!("the constructor refuses deploy{way}"))));
        }
        for line in spec.lines.iter().filter(|line| !line.by.is_empty()) {
            let function = &spec.functions[line.function];
            let mut values: Vec<_> = line
                .values
                .iter()
                .enumerate()
                .map(|(place, values)| self.describe_values(values, function.parameters.get(place)))
                .collect();
            let ether =
                values.pop().filter(|_| function.is_payable).map(|ether| format!(" value {ether}")).unwrap_or_default();
            let by = if line.by.len() == spec.actors { String::new() } else { format!(" by {}", names(&line.by)) };
            lines.push(format!("call {}({}){ether}{by}{}", function.name, values.join(", "), times(line.times)));
        }
        lines.extend(spec.mixes_clocks.then(|| {
            format!("block 1 is at time 1 or {REAL_TIME}, since the code compares a time with a block number")
        }));
        match &spec.time {
            Time::Jumps(jumps) => lines.push(format!("wait {}", repeated(jumps))),
            Time::Deadlines { known, hidden } => {
                let found = hidden.iter().map(|_| "any deadline met while running");
                let deadlines: Vec<_> =
                    known.iter().map(|deadline| spec.terms[deadline.term].text.as_str()).chain(found).collect();
                lines.extend(
                    (!deadlines.is_empty())
                        .then(|| format!("time goes to just before, at and just after {}", deadlines.join(", "))),
                );
            }
        }
        lines.extend(spec.forced.iter().map(|forced| format!("forced {}", repeated(forced))));
        for (actor, habits) in spec.habits.iter().enumerate().filter(|(_, habits)| !habits.is_empty()) {
            let word = |habit: &Habit| match habit {
                Habit::Rejects => "rejects".into(),
                Habit::Forwards => "forwards".into(),
                Habit::Forces => "forces".into(),
                Habit::Reenters => format!("reenters (at most {MAX_REENTRIES} re-entries a transaction)"),
            };
            lines.push(format!("receiver {} {}", names(&[actor]), Vec::from_iter(habits.iter().map(word)).join(", ")));
        }
        lines.extend((!spec.frontrunners.is_empty()).then(|| format!("frontrunner {}", names(&spec.frontrunners))));
        lines.extend(spec.assumptions.iter().map(|assumed| {
            format!("assume {} eventually calls {}", names(&[assumed.actor]), spec.functions[assumed.functions[0]].name)
        }));
        lines
    }

    fn describe_values(&self, values: &Values, parameter: Option<&Parameter>) -> String {
        let shown = |source: &Source| match *source {
            Source::Literal(ref value) => {
                let value = self.with_real_addresses(value);
                briefly(parameter.map_or_else(|| self.show(&value), |parameter| self.show_as(&value, parameter)))
            }
            Source::Written(term) | Source::Compared(term, 0) => self.spec.terms[term].text.clone(),
            Source::Compared(term, offset) => {
                format!("{} {} 1", self.spec.terms[term].text, if offset < 0 { '-' } else { '+' })
            }
        };
        match values.sources.as_slice() {
            [only] => shown(only),
            several => format!("{{{}}}", Vec::from_iter(several.iter().map(shown)).join(", ")),
        }
    }
}
