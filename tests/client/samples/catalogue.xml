<?xml version="1.0"?>
<catalogue xml:lang="en">
  <item><name>The café</name><about><em>Very good</em> <term>bread</term> is sold here.</about></item>
  <item translate="no"><name>Blue Sky</name></item>
  <item><name>The red house</name></item>
  <item xml:lang="fr"><name>Good night.</name></item>
  <item><about><![CDATA[<p>The water is <b>cold</b>.</p>]]></about></item>
</catalogue>
