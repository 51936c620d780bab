"""The presenter of models that predict an amount. ``presenters.parts`` describes its functions."""
