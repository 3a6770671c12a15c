#pragma once

#include "app/place_inputs.hpp"
#include "app/results.hpp"
#include "equipart/facility/service_areas.hpp"

namespace equipart {

struct PlaceAnswer {
  facility::Plan plan;
  facility::ServiceAreas served;
  double asymptotic_cost;
};

/// Collective. The summary's figures, the tables, and the service areas.
void add_facilities(Run& run, Results& results, const PlaceInputs& inputs, const PlaceAnswer& answer);

/// Collective. The facilities before and after the transform, and their density against the population's.
void draw_facilities(Run& run, Results& results, const PlaceInputs& inputs, const PlaceAnswer& answer);

}  // namespace equipart
