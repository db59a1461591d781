//! Finds types for the unknowns inside dynamic values.
//!
//! In Terraform an unknown has the type of the attribute that it comes from. Pulumi's has none, so
//! it is sent as an unknown of any type. Some providers refuse that: kubernetes converts a manifest
//! to the API's types while it plans. Validating and planning change nothing, so a refused request
//! is sent again with guessed types.

use std::{borrow::Cow, iter, sync::Arc};

use crate::{
    cty::{Type, Value},
    provider::{Answer, Reply},
};

/// In the order in which they are tried. The last stands for a whole map, list or object.
const CANDIDATES: [Type; 4] = [Type::String, Type::Number, Type::Bool, Type::Dynamic];
/// Bounds the number of calls. With more unknowns than this, only "all are strings" is tried.
const MAX_SEARCHED: usize = 64;

/// A type for each untyped unknown, in the order in which a value holds them. `None` sends null in
/// place of the unknown: null fits every type, so the other guesses can be tested without it.
#[derive(Clone, Default)]
pub struct Guesses(Vec<Option<Type>>);

/// Calls `ask`, first with no guesses. Returns the answer that counts, with the guesses behind it.
pub async fn search<T, F: Future<Output = Reply<T>>>(
    config: &Value,
    ask: impl Fn(Guesses) -> F,
) -> Reply<(T, Guesses)> {
    let attempt = |guesses: Guesses| {
        let asked = ask(guesses.clone());
        async move {
            let Answer { value, diagnostics } = asked.await?;
            Ok(Answer { value: (value, guesses), diagnostics })
        }
    };
    let untyped = attempt(Guesses::default()).await?;
    let count = if untyped.has_errors() { count_untyped(config) } else { 0 };
    if count == 0 {
        return Ok(untyped);
    }
    let strings = attempt(Guesses(vec![Some(Type::String); count])).await?;
    let types_matter = strings.errors().ne(untyped.errors());
    if !strings.has_errors() || !types_matter || count > MAX_SEARCHED {
        return Ok(strings);
    }

    let mut guesses = Guesses(vec![None; count]);
    // The provider may refuse a null, as kubernetes does for a namespace. That fails the guesses
    // before it, so they get a second round.
    for index in (0..count).chain(0..count) {
        if guesses.0[index].is_some() {
            continue;
        }
        for candidate in CANDIDATES {
            guesses.0[index] = Some(candidate);
            let answer = attempt(guesses.clone()).await?;
            if answer.has_errors() {
                guesses.0[index] = None;
            } else if guesses.0.contains(&None) {
                break;
            } else {
                return Ok(answer);
            }
        }
    }
    Ok(strings)
}

impl Guesses {
    /// `value` with the guesses filled in. A proposed state holds the same unknowns as its config.
    pub fn applied_to<'a>(&self, value: &'a Value) -> Cow<'a, Value> {
        if self.0.is_empty() {
            return Cow::Borrowed(value);
        }
        let (mut value, mut guesses) = (value.clone(), self.0.iter());
        visit_untyped(&mut value, &mut |ty, unknown| match guesses.next() {
            Some(Some(guess)) => *ty = guess.clone(),
            Some(None) => *unknown = Value::Null,
            None => {}
        });
        Cow::Owned(value)
    }

    /// Takes the guesses out of `planned` wherever it repeats the config that was sent, so that the
    /// plan can be compared with `config`.
    pub fn remove_from(&self, planned: &mut Value, config: &Value) {
        if !self.0.is_empty() {
            restore(planned, &self.applied_to(config), config);
        }
    }
}

fn restore(planned: &mut Value, sent: &Value, config: &Value) {
    match planned {
        Value::Typed(_) if planned == sent => planned.clone_from(config),
        Value::Map(members) => members
            .iter_mut()
            .for_each(|(key, member)| restore(member, sent.get(key), config.get(key))),
        Value::List(elements) | Value::Set(elements) => {
            (0..).zip(elements).for_each(|(i, element)| restore(element, sent.at(i), config.at(i)))
        }
        _ => {}
    }
}

fn count_untyped(config: &Value) -> usize {
    let mut count = 0;
    visit_untyped(&mut config.clone(), &mut |_, _| count += 1);
    count
}

/// Visits each unknown that has no type and lies inside a dynamic value, with its place in that
/// value's type.
fn visit_untyped(value: &mut Value, visit: &mut impl FnMut(&mut Type, &mut Value)) {
    match value {
        Value::Typed(typed) => visit_within(&mut typed.0, &mut typed.1, visit),
        other => other.children_mut().for_each(|child| visit_untyped(child, visit)),
    }
}

fn visit_within(ty: &mut Type, value: &mut Value, visit: &mut impl FnMut(&mut Type, &mut Value)) {
    let part_types: Vec<&mut Type> = match ty {
        Type::Dynamic if value.is_unknown() => return visit(ty, value),
        Type::Tuple(types) => Arc::make_mut(types).iter_mut().collect(),
        Type::Object(types) => Arc::make_mut(types).values_mut().collect(),
        _ => return,
    };
    iter::zip(part_types, value.children_mut()).for_each(|(ty, it)| visit_within(ty, it, visit));
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, future};

    use serde_json::{Value as Json, json};

    use super::*;
    use crate::{
        cty::testing::{ty, value},
        provider::{Diagnostic, Severity},
    };

    /// A config whose dynamic member holds three unknowns of these types.
    fn config([a, b, c]: [&str; 3]) -> Value {
        let ty = ty(json!(["object", {"a": a, "b": b, "list": ["tuple", ["bool", c]]}]));
        let members = value(&ty, json!({"a": "?", "b": "?", "list": [true, "?"]}));
        Value::object([("any".into(), Value::typed(ty, members)), ("id".into(), Value::Unknown)])
    }

    /// Plans against a provider that repeats its config, unless `refusal` has an error for it, given
    /// the type of each of the three or "null". Returns the answer and the number of calls.
    async fn plan(
        refusal: impl Fn([&str; 3]) -> Option<String>,
    ) -> (Answer<(Value, Guesses)>, u32) {
        let (written, calls) = (config(["dynamic"; 3]), Cell::new(0));
        let answer = search(&written, |guesses| {
            calls.set(calls.get() + 1);
            let sent = guesses.applied_to(&written).into_owned();
            let Value::Typed(typed) = sent.get("any") else { panic!("{sent:?}") };
            let (types, any): (Json, _) = (json!(typed.0), &typed.1);
            let places = [
                ("/1/a", any.get("a")),
                ("/1/b", any.get("b")),
                ("/1/list/1/1", any.get("list").at(1)),
            ];
            let error = refusal(places.map(|(place, value)| match value {
                Value::Null => "null",
                _ => types.pointer(place).unwrap().as_str().unwrap(),
            }));
            let diagnostics = Vec::from_iter(error.map(|summary| Diagnostic {
                severity: Severity::Error,
                summary,
                detail: String::new(),
                path: Vec::new(),
            }));
            future::ready(Ok(Answer { value: sent, diagnostics }))
        });
        (answer.await.unwrap(), calls.get())
    }

    /// Wants these types. It takes a null for the first and the third.
    fn wanting(wanted: [&'static str; 3]) -> impl Fn([&str; 3]) -> Option<String> {
        move |sent| {
            let misfit = (0..3).find(|&i| sent[i] != wanted[i] && (sent[i] != "null" || i == 1))?;
            Some(format!("{} at {misfit}", sent[misfit]))
        }
    }

    #[tokio::test]
    async fn any_mix_of_types_is_found_and_does_not_show_in_the_plan() {
        let names = ["string", "number", "bool", "dynamic"];
        for (a, b, c) in itertools::iproduct!(names, names, names) {
            let (answer, _) = plan(wanting([a, b, c])).await;
            assert!(!answer.has_errors(), "{a} {b} {c}");
            let (mut planned, guesses) = answer.value;
            assert_eq!(planned, config([a, b, c]));
            guesses.remove_from(&mut planned, &config(["dynamic"; 3]));
            assert_eq!(planned, config(["dynamic"; 3]));
        }
    }

    #[tokio::test]
    async fn the_usual_cases_take_one_or_two_calls() {
        assert_eq!(plan(wanting(["dynamic"; 3])).await.1, 1);
        assert_eq!(plan(wanting(["string"; 3])).await.1, 2);
        let (answer, calls) = plan(|_| Some("unreachable".into())).await;
        assert_eq!((answer.diagnostics[0].summary.as_str(), calls), ("unreachable", 2));
    }

    #[tokio::test]
    async fn an_error_that_no_type_cures_is_not_about_a_null_of_ours() {
        let (answer, _) = plan(|sent| Some(sent.join(" "))).await;
        assert_eq!(answer.diagnostics[0].summary, "string string string");
    }
}
