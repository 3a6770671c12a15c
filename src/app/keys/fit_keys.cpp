#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> fit_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "fit.data", .type = path, .help = "A table with a row for each sample."},
    {.name = "fit.target", .type = text, .help = "The column to predict: numbers for the squared loss, and any two labels for the others."},
    {.name = "fit.features", .type = names, .help = "The columns to predict it from, up to 5000. If absent: all the others.", .rival = "fit.ignore"},
    {.name = "fit.ignore", .type = names, .help = "Columns that are not features, such as names and row numbers.", .rival = "fit.features"},
    {.name = "fit.missing", .type = choice, .help = "What to do about a row with an empty cell in a column that is used.",
     .fallback = "refuse", .choices = {"refuse", "drop"}},
    {.name = "fit.positive", .type = text, .help = "The label of the class +1. If absent: the greater number, or the later word in the alphabet."},
    {.name = "fit.loss", .type = choice, .help = "Of a score f: (y - f)^2 / 2; max(0, 1 - y f), a support vector machine; or log(1 + exp(-y f)).",
     .fallback = "squared", .choices = {"squared", "hinge", "logistic"}},
    {.name = "fit.l1", .type = number, .help = "The cost is the mean loss + l1 ‖w‖₁ + l2 ‖w‖₂² / 2, for the weights w of the standardised features.", .fallback = "0"},
    {.name = "fit.l2", .type = number, .help = "See fit.l1.", .fallback = "0"},
    {.name = "fit.l1_bound", .type = number, .help = "The most that ‖w‖₁, the sum of the weights' sizes, may be.", .fallback = "inf"},
    {.name = "fit.l2_bound", .type = number, .help = "The most that ‖w‖₂, the root of the sum of their squares, may be.", .fallback = "inf"},
    {.name = "fit.tolerance", .type = number, .help = "The relative error of the cost, from 1e-12.", .fallback = "1e-9"},
    {.name = "fit.path", .type = choice,
     .help = "The penalty to choose by cross-validation. both keeps the ratio of fit.l1 to fit.l2, or makes them equal if both are 0.",
     .fallback = "none", .choices = {"none", "l1", "l2", "both"}},
    {.name = "fit.path_points", .type = integer, .help = "How many strengths the path tries, up to 1000.", .fallback = "40"},
    {.name = "fit.path_strengths", .type = numbers, .help = "The values of the penalty to try; for both, of l1 + l2. If absent: chosen from the data."},
    {.name = "fit.folds", .type = integer, .help = "Of the cross-validation, up to 1000. They are drawn from random.seed.", .fallback = "5"},
    {.name = "fit.predict", .type = path, .help = "A table with the same features, for predictions.csv. If it has the target too, they are scored."},
    {.name = "fit.show", .type = names,
     .help = "Two or three features, in which to show the samples and the decision boundary before and after the transform."},
  };
  // clang-format on
}

}  // namespace equipart
