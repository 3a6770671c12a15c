#include <muParser.h>

#include <cmath>
#include <random>

#include "equipart/numerics/calculus.hpp"
#include "equipart/numerics/program.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

const std::vector<std::string> xy{"x", "y"};

double value(std::string_view text, double x = 2, double y = 3) {
  return evaluate(Formula::parse(text, xy), xy, {x, y});
}

/// Formulas that both parsers read, whose functions all get arguments in their domains.
class RandomFormulas {
 public:
  RandomFormulas(unsigned seed, bool smooth) : random_(seed), smooth_(smooth) {}

  std::string next(int depth) {
    if (depth == 0) return pick<std::string>({"x", "y", "x", "2", "0.37", "1.5e-1", "3."});
    std::vector<std::string> shapes{"{0} + {1}",
                                    "{0} - {1}",
                                    "({0}) * ({1})",
                                    "({0}) / (2 + sin({1}))",
                                    "(-({0}))",
                                    "({0})^2",
                                    "tanh({0})^3",
                                    "(1.5 + sin({0}))^-1.5",
                                    "(2 + cos({0}))^sin({1})",
                                    "exp(cos({0}))",
                                    "atan({0})",
                                    "ln(1 + ({0})^2)",
                                    "sqrt(1 + ({0})^2)",
                                    "asin(sin({0}) / 2)",
                                    "acos(cos({0}) / 2)",
                                    "tan(sin({0}))",
                                    "sinh(sin({0}))",
                                    "cosh(cos({0}))",
                                    "log10(2 + sin({0}))",
                                    "log2(3 + cos({0}))",
                                    "x * {0} - y / 3 * {1}",
                                    "atan2({0}, 2 + sin({1}))"};
    if (!smooth_)
      shapes.insert(shapes.end(),
                    {"abs({0})", "min({0}, {1})", "max({0}, {1}, y)", "(x < y) * ({0})", "sign(x) + {0}"});
    const std::string first = next(depth - 1), second = next(pick<int>({0, depth - 1}));
    return fmt::format(fmt::runtime(pick(shapes)), first, second);
  }

  double coordinate() { return std::uniform_real_distribution(-2.0, 2.0)(random_); }

 private:
  template <class T>
  T pick(const std::vector<T>& options) {
    return options[random_() % options.size()];
  }

  std::mt19937 random_;
  bool smooth_;
};

TEST(Formula, AgreesWithMuparserOnRandomFormulas) {
  RandomFormulas formulas(1, false);
  for (int trial = 0; trial < 400; ++trial) {
    const std::string text = formulas.next(1 + trial % 5);
    const int count = 1 + trial % 23;
    Batch xs{}, ys{};
    double x = 0, y = 0;
    mu::Parser reference;
    reference.DefineVar("x", &x);
    reference.DefineVar("y", &y);
    reference.SetExpr(text);
    std::vector<double> expected;
    for (int i = 0; i < count; ++i) {
      xs[i] = x = formulas.coordinate();
      ys[i] = y = formulas.coordinate();
      expected.push_back(reference.Eval());
    }

    Program program({Formula::parse(text, xy)}, xy);
    program.bind(0, xs.data());
    program.bind(1, ys.data());
    program.run(count);

    EXPECT_TRUE(test::all_close({program.output(0), program.output(0) + count}, expected, 1e-10, 1e-11))
        << text;
  }
}

TEST(Formula, DerivativesAgreeWithDifferences) {
  RandomFormulas formulas(2, true);
  std::vector<std::string> texts{"erf(x*y)",
                                 "erfc(x/2)",
                                 "cbrt(3 + x)",
                                 "expm1(x)",
                                 "log1p(x^2)",
                                 "hypot(x, y)",
                                 "2^x",
                                 "abs(x - 5)",
                                 "max(x, -5) * min(x, 5)",
                                 "if(x < 5, x^2, x)"};
  for (int trial = 0; trial < 200; ++trial) texts.push_back(formulas.next(1 + trial % 3));
  for (const std::string& text : texts) {
    const double x = formulas.coordinate(), y = formulas.coordinate(), h = 1e-4;
    const auto at = [&](int steps) { return value(text, x + steps * h, y); };
    const double expected = (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * h);
    EXPECT_NEAR(evaluate(derivative(Formula::parse(text, xy), "x"), xy, {x, y}), expected,
                1e-7 * (1 + std::abs(expected)))
        << text;
  }
}

TEST(Formula, FollowsThePrecedenceOfMathematics) {
  EXPECT_EQ(value("-x^2"), -4);
  EXPECT_EQ(value("x^-2*y"), 0.75);
  EXPECT_EQ(value("x^y^2"), 512);
  EXPECT_EQ(value("x**y"), 8);
  EXPECT_EQ(value("12/x/y"), 2);
  EXPECT_EQ(value("x - y - 1"), -2);
  EXPECT_EQ(value("x > 5 and y > 5 or y == 3"), 1);
  EXPECT_EQ(value("not x > 5 and y != 3"), 0);
  EXPECT_EQ(value("0 < y < 2"), 0);
  EXPECT_EQ(value("1 < x <= 2"), 1);
  EXPECT_EQ(value("floor(2.5*y) + ceil(x/3)"), 8);
  EXPECT_DOUBLE_EQ(value("cos(pi) * log(e)"), -1);
}

TEST(Formula, NamesThePlaceAndCauseOfAnError) {
  const auto refusal = [](const std::string& text) {
    return test::refusal([&] { Formula::parse(text, xy); });
  };
  EXPECT_THAT(refusal("2x"), HasSubstr("an operator is missing (write 2*x, not 2x) at column 2"));
  EXPECT_THAT(refusal("1 + z"), HasSubstr("unknown name z (the variables here are x, y) at column 5"));
  EXPECT_THAT(refusal("foo(x)"), HasSubstr("unknown function foo"));
  EXPECT_THAT(refusal("exp(x"), HasSubstr("expected ) at the end"));
  EXPECT_THAT(refusal("atan2(x)"), HasSubstr("atan2 takes 2 arguments"));
  EXPECT_THAT(refusal("x = 1"), HasSubstr("write =="));
  EXPECT_THAT(refusal("0,5*x"), HasSubstr("decimals take a point"));
  EXPECT_THAT(refusal(""), HasSubstr("expected a number"));
  EXPECT_THAT(refusal(std::string(5000, '(') + "x"), HasSubstr("levels of nesting"));
  EXPECT_THAT(refusal(std::string(200'000, 'x')), HasSubstr("at most 100000 characters"));
}

TEST(Formula, TakesALongSumAndRefusesAnEndlessOne) {
  std::string text = "x";
  for (int term = 1; term < 3000; ++term) text += "+x";
  EXPECT_EQ(value(text), 6000);
  EXPECT_THAT(test::refusal([&] { value(text + "+" + text); }), HasSubstr("operations in a chain"));
}

TEST(Formula, RecomputesWhatAChangedVariableReaches) {
  Program program({Formula::parse("exp(y) + x", xy), Formula::parse("2 * y", xy)}, xy);
  const Batch xs{1, 2, 3};
  program.bind(0, xs.data());
  program.set(1, 0);
  program.run(3, 0, 1);
  EXPECT_EQ(program.output(0)[2], 4);
  program.set(1, 1);
  program.run(3, 1, 2);
  EXPECT_EQ(program.output(1)[2], 2);
  program.run(3, 0, 1);
  EXPECT_DOUBLE_EQ(program.output(0)[2], std::exp(1) + 3);
}

TEST(Formula, FindsMonomialsAndKinks) {
  const auto monomial = as_monomial(Formula::parse("3 * y / sqrt(4 * x^3)", xy), "x");
  ASSERT_TRUE(monomial);
  EXPECT_EQ(monomial->exponent, -1.5);
  EXPECT_DOUBLE_EQ(evaluate(monomial->coefficient, xy, {0, 2}), 3);
  EXPECT_FALSE(as_monomial(Formula::parse("1 / (1 + x)", xy), "x"));

  const std::vector<Formula> found = kinks(Formula::parse("abs(2*x - y) + abs(x^2 - 1)", xy), "x");
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(evaluate(found[0], xy, {0, 3}), 1.5);
}

}  // namespace
}  // namespace equipart
