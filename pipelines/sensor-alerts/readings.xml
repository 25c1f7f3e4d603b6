<?xml version="1.0" encoding="UTF-8"?>
<readings>
  <reading sensor="CS-01"><store>Dairy</store><time>2026-03-02T06:00:00</time><fahrenheit>37.4</fahrenheit></reading>
  <reading sensor="CS-02"><store>Produce</store><time>2026-03-02T06:00:00</time><fahrenheit>39.2</fahrenheit></reading>
  <reading sensor="CS-03"><store>Fish</store><time>2026-03-02T06:00:00</time><fahrenheit>33.8</fahrenheit></reading>
  <reading sensor="CS-01"><store>Dairy</store><time>2026-03-02T09:00:00</time><fahrenheit>37.9</fahrenheit></reading>
  <reading sensor="CS-02"><store>Produce</store><time>2026-03-02T09:00:00</time><fahrenheit>40.1</fahrenheit></reading>
  <reading sensor="CS-03"><store>Fish</store><time>2026-03-02T09:00:00</time><fahrenheit>34.2</fahrenheit></reading>
  <reading sensor="CS-01"><store>Dairy</store><time>2026-03-02T12:00:00</time><fahrenheit>38.3</fahrenheit></reading>
  <reading sensor="CS-02"><store>Produce</store><time>2026-03-02T12:00:00</time><fahrenheit>42.8</fahrenheit></reading>
  <reading sensor="CS-03"><store>Fish</store><time>2026-03-02T12:00:00</time><fahrenheit>41.9</fahrenheit></reading>
  <reading sensor="CS-01"><store>Dairy</store><time>2026-03-02T15:00:00</time><fahrenheit>37.6</fahrenheit></reading>
  <reading sensor="CS-02"><store>Produce</store><time>2026-03-02T15:00:00</time><fahrenheit>44.6</fahrenheit></reading>
  <reading sensor="CS-03"><store>Fish</store><time>2026-03-02T15:00:00</time><fahrenheit>35.1</fahrenheit></reading>
</readings>
