<?xml version="1.0"?>
<catalogue>
  <item><name>The café</name><about><em>Very good</em> <term>bread</term> is sold here.</about></item>
  <item translate="no"><name>Blue Sky</name></item>
  <item><name>The red house</name></item>
</catalogue>
