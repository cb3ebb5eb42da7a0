from callboard.system.back_off import BackOff, wait_until


def test_the_pause_doubles_up_to_the_longest_until_it_is_reset():
    back_off = BackOff(1, 5, steady=3600)
    assert [back_off.pause() for _ in range(5)] == [1, 2, 4, 5, 5]
    back_off.reset()
    assert back_off.pause() == 1


def test_a_try_that_lasted_starts_it_again():
    back_off = BackOff(1, 5, steady=-1)
    assert [back_off.pause() for _ in range(3)] == [1, 1, 1]


def test_a_wait_ends_at_the_first_true_answer():
    answers = iter([False, False, True, "never asked for"])
    assert wait_until(lambda: next(answers), 3600)
    assert next(answers) == "never asked for"


def test_a_wait_with_no_time_still_asks_once():
    assert (wait_until(lambda: True, 0), wait_until(lambda: False, 0)) == (True, False)


def test_a_try_that_ends_by_no_fault_of_its_own_gets_no_pause_and_starts_the_count_again():
    back_off = BackOff(1, 5, steady=3600)
    faults = [True, True, False, True]
    assert [back_off.pause(at_fault=each) for each in faults] == [1, 2, 0, 1]
