tercuman_test(model SOURCES balance_test.cc prepared_model_test.cc screen_test.cc
  LIBRARIES tercuman_loaded_model)
