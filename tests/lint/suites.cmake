add_suite(before-the-queue ${pytest} tests/lint --ignore tests/lint/test_on_login_node.py)
add_suite(login-node AS_ROOT ${pytest} tests/lint/test_on_login_node.py)
