#include "equipart/runtime/petsc.hpp"

#include "equipart/runtime/error.hpp"

namespace equipart {

void check(PetscErrorCode code) noexcept {
  if (code == 0) return;
  const char* text = nullptr;
  PetscErrorMessage(code, &text, nullptr);
  abort_job(fmt::format("internal error in PETSc: {}", text != nullptr ? text : "unknown"));
}

LoggedEvent::LoggedEvent(const char* name) {
  static const PetscClassId group = [] {
    PetscClassId id = 0;
    check(PetscClassIdRegister("equipart", &id));
    return id;
  }();
  check(PetscLogEventRegister(name, group, &event_));  // a known name gives its event again
  check(PetscLogEventBegin(event_, nullptr, nullptr, nullptr, nullptr));
}

LoggedEvent::~LoggedEvent() { check(PetscLogEventEnd(event_, nullptr, nullptr, nullptr, nullptr)); }

}  // namespace equipart
