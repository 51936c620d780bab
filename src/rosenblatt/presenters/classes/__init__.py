"""The presenter of models that predict a class. ``presenters.parts`` describes its functions."""
